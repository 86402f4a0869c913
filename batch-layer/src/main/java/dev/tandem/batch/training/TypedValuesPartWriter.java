package dev.tandem.batch.training;

import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Type;
import dev.tandem.storage.io.Location;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes only the feature values of each row, in a typed binary encoding that the driver reads
 * back.
 */
final class TypedValuesPartWriter implements PartWriter {
  private static final int END_MARKER = -1;

  private final List<Type> types;
  private final DataOutputStream out;

  TypedValuesPartWriter(FeatureQuery query, Location part) throws IOException {
    this.types = getOutputTypes(query);
    this.out = new DataOutputStream(new BufferedOutputStream(part.create()));
  }

  @Override
  public void writeRow(byte[] row, @Nullable Object[] requestValues, @Nullable Object[] values)
      throws IOException {
    byte[] bytes = ValueCodec.writeRow(types, values);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  @Override
  public void close() throws IOException {
    try (out) {
      out.writeInt(END_MARKER);
    }
  }

  static void readRows(FeatureQuery query, Location part, Consumer<@Nullable Object[]> rows) {
    List<Type> types = getOutputTypes(query);
    try (DataInputStream in = new DataInputStream(new BufferedInputStream(part.openStream()))) {
      for (int length = in.readInt(); length != END_MARKER; length = in.readInt()) {
        rows.accept(ValueCodec.readRow(types, in.readNBytes(length)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + part, e);
    }
  }

  private static List<Type> getOutputTypes(FeatureQuery query) {
    return query.getOutputs().stream().map(FeatureNode::type).toList();
  }
}
