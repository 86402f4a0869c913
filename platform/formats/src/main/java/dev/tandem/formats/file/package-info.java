/**
 * Finds local input files, and reads CSV and JSON files as JSON records. {@link RecordFiles} is the
 * entry point. Parquet and Delta tables are recognized here and read by the batch layer.
 */
@NullMarked
package dev.tandem.formats.file;

import org.jspecify.annotations.NullMarked;
