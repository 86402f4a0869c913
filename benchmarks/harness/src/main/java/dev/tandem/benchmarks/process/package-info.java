/** Starts child processes and measures their resource usage. */
@NullMarked
package dev.tandem.benchmarks.process;

import org.jspecify.annotations.NullMarked;
