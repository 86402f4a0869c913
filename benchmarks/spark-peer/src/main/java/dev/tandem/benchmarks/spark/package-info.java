/** The Spark SQL peer. */
@NullMarked
package dev.tandem.benchmarks.spark;

import org.jspecify.annotations.NullMarked;
