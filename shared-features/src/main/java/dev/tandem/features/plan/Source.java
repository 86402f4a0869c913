package dev.tandem.features.plan;

import dev.tandem.features.expression.Expression;
import dev.tandem.features.expression.Scope;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A declared stream of records: its topic, columns, event time and checks. Immutable and
 * thread-safe.
 *
 * @param format the name of the topic's record format, one of {@link #FORMATS}
 * @param time computes a record's event time
 * @param arrival computes when a record became known; null if it is not declared
 * @param id the indexes of the columns that identify a record for deduplication; empty if none do
 * @param idHorizon how long after receipt a batch view retains an id, in microseconds
 * @param gate the checks on the new records of each batch run, which affect no event
 * @param maxMalformed the ratio of an import's records that may be malformed
 */
public record Source(
    String name,
    String topic,
    String format,
    Scope columns,
    Expression time,
    @Nullable Expression arrival,
    List<Integer> id,
    long idHorizon,
    List<RowCheck> checks,
    List<GateCheck> gate,
    BigDecimal maxMalformed,
    CsvSettings csv) {
  public static final String JSON_FORMAT = "json";
  public static final String AVRO_FORMAT = "avro";

  /** The values that {@code format} accepts. */
  public static final List<String> FORMATS = List.of(JSON_FORMAT, AVRO_FORMAT);

  /** Returns whether the topic's records are plain JSON, which needs no conversion. */
  public boolean isJson() {
    return format.equals(JSON_FORMAT);
  }

  /**
   * Returns a source called {@code table} for a topic whose records are archived but never decoded.
   */
  public Source toArchiveOnlySource(String table, String otherTopic) {
    return new Source(
        table,
        otherTopic,
        JSON_FORMAT,
        columns,
        time,
        null,
        List.of(),
        0,
        List.of(),
        List.of(),
        BigDecimal.ONE,
        csv);
  }

  /** Returns the type of each column, in row order. */
  public List<Type> getColumnTypes() {
    return columns.fields().stream().map(Field::type).toList();
  }

  /** Returns a hash that changes whenever the same raw records could decode to different events. */
  public String computeFingerprint() {
    return Fingerprint.hashSource(this);
  }
}
