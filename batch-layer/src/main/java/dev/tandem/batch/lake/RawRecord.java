package dev.tandem.batch.lake;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One row of a raw table, collected on the driver for the parity check. Callers must not modify
 * {@code payload}.
 *
 * @param ingestBatch the number of its ingest batch
 * @param origin the topic, or the path of the imported file
 * @param partition -1 for an import, whose {@code offset} is the line number
 * @param arrival in microseconds; null for a historical record
 * @param payload the record as JSON
 * @param replacedAt the ingest batch that replaced its file; {@code Long.MAX_VALUE} if none has
 * @param readmitted whether it came from Kafka but was quarantined until {@code ingestBatch}
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
public record RawRecord(
    long ingestBatch,
    String origin,
    int partition,
    long offset,
    @Nullable Long arrival,
    byte[] payload,
    long replacedAt,
    boolean readmitted) {
  private static final int MAX_RECORDS = 2_000_000;

  /** Returns whether a batch view of the ingest batches up to {@code lastBatch} includes it. */
  public boolean isIncludedAt(long lastBatch) {
    return ingestBatch <= lastBatch && lastBatch < replacedAt;
  }

  /**
   * Returns the records that have one of {@code keys}, and all records that share an id with those.
   *
   * @param keys encoded aggregation keys, in hexadecimal
   * @throws TandemException if more than 2,000,000 records match
   */
  public static List<RawRecord> findByKeys(RawTable raw, Plan plan, Set<String> keys) {
    List<RawRecord> keyed = collectMatching(raw, plan, Set.copyOf(keys), Set.of());
    RecordDecoder decoder = new RecordDecoder(raw.getSource());
    Set<String> ids = new HashSet<>();
    for (RawRecord record : keyed) {
      if (decoder.decode(record.payload()) instanceof DecodeResult.Parsed event) {
        Optional.ofNullable(decoder.encodeId(event))
            .map(HexFormat.of()::formatHex)
            .ifPresent(ids::add);
      }
    }
    return ids.isEmpty() ? keyed : collectMatching(raw, plan, Set.copyOf(keys), ids);
  }

  private static List<RawRecord> collectMatching(
      RawTable raw, Plan plan, Set<String> keys, Set<String> ids) {
    SerializablePlan serializablePlan = SerializablePlan.of(plan);
    String name = raw.getSource().name();
    List<RawRow> rows =
        raw.readAllRows()
            .<RawRow>transform(() -> {
              Source source = serializablePlan.getPlan().getSource(name);
              RecordDecoder decoder = new RecordDecoder(source);
              List<Aggregation> aggregations = serializablePlan.getPlan().getAggregations(source);
              return (row, out) -> {
                byte[] payload = row.payload();
                if (decoder.decode(payload) instanceof DecodeResult.Parsed event
                    && (containsHex(decoder.encodeId(event), ids)
                        || aggregations.stream()
                            .anyMatch(aggregation ->
                                containsHex(aggregation.encodeKey(event.row()), keys)))) {
                  out.accept(
                      new RawRow(
                          row.ingestBatch(),
                          row.origin(),
                          row.partition(),
                          row.offset(),
                          row.arrival(),
                          payload));
                }
              };
            })
            .toRdd(raw.getSparkContext())
            .take(MAX_RECORDS + 1);
    if (rows.size() > MAX_RECORDS) {
      throw new TandemException(
          ErrorCode.LIMIT_EXCEEDED,
          "These lookups depend on more than 2,000,000 records of "
              + name
              + ", which is too many for the naive model. Check fewer with --answers.");
    }
    Set<Long> batchesWithoutTopic =
        raw.getIngestBatches().stream()
            .filter(ingestBatch -> ingestBatch.topic().isEmpty())
            .map(IngestBatch::number)
            .collect(Collectors.toSet());
    return rows.stream()
        .map(row ->
            new RawRecord(
                row.ingestBatch(),
                row.origin(),
                row.partition(),
                row.offset(),
                row.arrival(),
                requireNonNull(row.payload()),
                row.isImported()
                    ? raw.findReplacingBatch(row.ingestBatch(), row.origin())
                    : Long.MAX_VALUE,
                !row.isImported() && batchesWithoutTopic.contains(row.ingestBatch())))
        .toList();
  }

  private static boolean containsHex(byte @Nullable [] bytes, Set<String> hexValues) {
    return bytes != null && hexValues.contains(HexFormat.of().formatHex(bytes));
  }
}
