/** Produces events for stream processors and measures their throughput and latency. */
@NullMarked
package dev.tandem.benchmarks.stream;

import org.jspecify.annotations.NullMarked;
