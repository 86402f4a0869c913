package dev.tandem.batch.training;

import dev.tandem.features.error.UsageException;
import dev.tandem.storage.io.Location;
import java.util.Arrays;
import java.util.Locale;

/** The output format of a training set. */
enum OutputFormat {
  CSV,
  TSV,
  JSONL,
  PARQUET,
  DELTA,
  /** Only the feature values, in a binary encoding, for {@link TrainingSetJob#computeValues}. */
  VALUES;

  /**
   * Returns the format for the extension of {@code out}, or {@link #DELTA} for an existing Delta
   * table.
   *
   * @throws UsageException if the extension is unknown, or {@code out} is another directory
   */
  static OutputFormat of(Location out) {
    String name = out.toString().toLowerCase(Locale.ROOT);
    if (out.isDirectory() && out.resolve("_delta_log").isDirectory()) {
      return DELTA;
    }
    if (out.isDirectory()) {
      throw new UsageException(
          out
              + " is a directory that contains no Delta table. Give --out a file, or a new"
              + " directory that ends in .delta.");
    }
    return Arrays.stream(values())
        .filter(format ->
            format != VALUES && name.endsWith("." + format.name().toLowerCase(Locale.ROOT)))
        .findFirst()
        .orElseThrow(() ->
            new UsageException(
                "--out must end in .csv, .tsv, .jsonl, .parquet or .delta, and "
                    + out
                    + " does not."));
  }

  boolean isColumnar() {
    return this == PARQUET || this == DELTA;
  }

  boolean isDelimited() {
    return this == CSV || this == TSV;
  }
}
