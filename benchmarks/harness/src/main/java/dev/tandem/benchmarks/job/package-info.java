/** The benchmark jobs and their shared context. */
@NullMarked
package dev.tandem.benchmarks.job;

import org.jspecify.annotations.NullMarked;
