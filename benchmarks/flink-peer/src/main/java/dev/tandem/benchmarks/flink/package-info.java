/** The Flink peers. */
@NullMarked
package dev.tandem.benchmarks.flink;

import org.jspecify.annotations.NullMarked;
