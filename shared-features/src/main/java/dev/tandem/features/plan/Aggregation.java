package dev.tandem.features.plan;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.RefreshPolicy;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The features of one feature view that have the same refresh policy. It is the unit that the
 * layers key, store and evaluate. Immutable and thread-safe.
 *
 * <p>A <em>storage key</em> is the aggregation's index in the plan, followed by the encoded values
 * of the feature view's key columns.
 */
public final class Aggregation {
  private final int index;
  private final FeatureView view;
  private final @Nullable RefreshPolicy refresh;
  private final List<AggregateArgument> arguments;
  private final AggregationSchema schema;
  private final String fingerprint;
  private final List<Type> columnTypes;

  public Aggregation(
      int index,
      FeatureView view,
      @Nullable RefreshPolicy refresh,
      List<AggregateArgument> arguments,
      AggregationSchema schema) {
    this.index = index;
    this.view = view;
    this.refresh = refresh;
    this.arguments = List.copyOf(arguments);
    this.schema = schema;
    this.columnTypes = view.source().getColumnTypes();
    this.fingerprint = Fingerprint.hashAggregation(view, refresh, arguments, schema.features());
  }

  /** Returns this aggregation's index in {@link Plan#aggregations}. */
  public int getIndex() {
    return index;
  }

  public FeatureView getView() {
    return view;
  }

  /** Returns the refresh policy, or null for live features. */
  public @Nullable RefreshPolicy getRefreshPolicy() {
    return refresh;
  }

  public AggregationSchema getSchema() {
    return schema;
  }

  /**
   * Returns a hash that changes whenever stored state would change meaning. Feature names do not
   * affect it.
   */
  public String getFingerprint() {
    return fingerprint;
  }

  /** Returns the result type of each feature, in schema order. */
  public List<Type> getValueTypes() {
    return schema.features().stream().map(feature -> feature.aggregate().type()).toList();
  }

  /**
   * Returns the storage key for a source row.
   *
   * @return null if the feature view's filter excludes {@code row}, or a key column is null
   */
  public byte @Nullable [] encodeKey(@Nullable Object[] row) {
    Expression where = view.where();
    return where == null || where.isTrue(row) ? encodeKey(columnTypes, view.key(), row) : null;
  }

  byte @Nullable [] encodeKey(List<Type> types, List<Integer> slots, @Nullable Object[] row) {
    ByteWriter out = new ByteWriter().writeLong(index);
    return ValueCodec.writeKey(out, types, slots, row) ? out.takeBytes() : null;
  }

  /** Decodes a storage key of this aggregation to a map from column name to value, in key order. */
  public Map<String, @Nullable Object> decodeKey(byte[] key) {
    ByteReader in = new ByteReader(key);
    in.readInt();
    Map<String, @Nullable Object> columns = new LinkedHashMap<>();
    view.getKeyFields()
        .forEach(field -> columns.put(field.name(), ValueCodec.readPresent(in, field.type())));
    return columns;
  }

  /**
   * Returns the indexes of the source columns that the keys, filters and inputs of {@code
   * aggregations} read.
   */
  public static BitSet getReadSlots(List<Aggregation> aggregations) {
    BitSet slots = new BitSet();
    for (Aggregation aggregation : aggregations) {
      aggregation.view.key().forEach(slots::set);
      Stream.concat(
              Stream.ofNullable(aggregation.view.where()),
              aggregation.arguments.stream()
                  .flatMap(argument ->
                      Stream.concat(
                          Stream.of(argument.value()), Stream.ofNullable(argument.where()))))
          .forEach(expression -> expression.slots().forEach(slots::set));
    }
    return slots;
  }

  /** Evaluates and encodes the aggregate inputs of a source row. */
  public byte[] encodeInputs(@Nullable Object[] row) {
    ByteWriter out = new ByteWriter();
    for (int i = 0; i < arguments.size(); i++) {
      ValueCodec.write(out, schema.inputs().get(i), arguments.get(i).evaluate(row));
    }
    return out.takeBytes();
  }
}
