/**
 * Building blocks of the Spark jobs: partitioned inputs, streaming operators and a block-based
 * shuffle.
 */
@NullMarked
package dev.tandem.batch.internal.task;

import org.jspecify.annotations.NullMarked;
