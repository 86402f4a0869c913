package dev.tandem.batch.training;

import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.storage.io.Location;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Writes one part file of a training set: the rows of one chunk, with their features. */
interface PartWriter extends Closeable {
  static PartWriter open(OutputLayout layout, FeatureQuery query, Location part) {
    try {
      if (layout.format() == OutputFormat.VALUES) {
        return new TypedValuesPartWriter(query, part);
      }
      return layout.format().isColumnar()
          ? new ParquetPartWriter(layout, part::create)
          : new TextPartWriter(layout, part.create());
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + part, e);
    }
  }

  /**
   * Writes one output row.
   *
   * @param row the input row, as a JSON object
   * @param requestValues the row's value for each request column
   * @param values the row's feature values
   */
  void writeRow(byte[] row, @Nullable Object[] requestValues, @Nullable Object[] values)
      throws IOException;
}
