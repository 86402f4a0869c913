/** Starts, configures and stops Spark, and isolates the use of its internal APIs. */
@NullMarked
package dev.tandem.batch.spark;

import org.jspecify.annotations.NullMarked;
