/**
 * Reads user files and tables as one JSON object per row, and opens Parquet files without a Spark
 * session.
 */
@NullMarked
package dev.tandem.batch.file;

import org.jspecify.annotations.NullMarked;
