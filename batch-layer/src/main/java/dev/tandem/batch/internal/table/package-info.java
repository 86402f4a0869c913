/**
 * Flat Delta tables without a Spark session: the transaction log, and the Parquet files that tasks
 * read and write.
 */
@NullMarked
package dev.tandem.batch.internal.table;

import org.jspecify.annotations.NullMarked;
