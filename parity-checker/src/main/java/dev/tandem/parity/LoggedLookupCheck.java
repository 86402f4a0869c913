package dev.tandem.parity;

import dev.tandem.batch.lake.LakeSnapshot;
import dev.tandem.batch.lake.RawRecord;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.wire.LoggedLookup;
import dev.tandem.parity.internal.naive.NaiveModel;
import dev.tandem.storage.Project;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Verifies lookups that production servers logged. The naive model recomputes each from the raw
 * records that were visible to it.
 */
public final class LoggedLookupCheck {
  private static final String PATH_NAME = "served";

  /** A valid raw record, which is counted unless another record with its id takes precedence. */
  private record Candidate(
      RawRecord raw,
      DecodeResult.Parsed event,
      Object id,
      long digest,
      @Nullable ByteArrayKey key) {
    long getArrivalTime() {
      return Stream.of(event.arrival(), raw.arrival(), event.time())
          .filter(Objects::nonNull)
          .findFirst()
          .orElseThrow();
    }
  }

  private final Plan plan;
  private final Map<String, ParityReport.PathResult> results = new LinkedHashMap<>();
  private final List<ParityReport.Divergence> divergences = new ArrayList<>();
  private long recordCount;
  private long excludedCount;

  private LoggedLookupCheck(Plan plan) {
    this.plan = plan;
  }

  /**
   * Recomputes the latest logged lookups of the plan of {@code project}. It changes no shared
   * state.
   *
   * @param kafka also supplies the lookups and records that are not yet archived; null to read only
   *     the lake
   * @param maxLookupCount how many of the latest logged lookups to read
   * @throws TandemException if no server of this plan has logged a lookup
   */
  public static ParityReport run(
      SparkRuntime spark, Project project, @Nullable KafkaClientFactory kafka, int maxLookupCount) {
    return LakeSnapshot.read(
        spark,
        project,
        kafka,
        snapshot -> checkLookups(spark, project.plan(), snapshot, maxLookupCount));
  }

  private static ParityReport checkLookups(
      SparkRuntime spark, Plan plan, LakeSnapshot snapshot, int maxLookupCount) {
    LoggedLookupCheck check = new LoggedLookupCheck(plan);
    String fingerprint = plan.computeFingerprint();
    List<LoggedLookup> lookups =
        snapshot.readLookupLog().readLatestPayloads(maxLookupCount).stream()
            .map(LoggedLookup::read)
            .filter(lookup -> lookup.plan().equals(fingerprint))
            .toList();
    if (lookups.isEmpty()) {
      throw new TandemException(
          ErrorCode.FAILED_PRECONDITION,
          "No server of this definition has logged an answer, so there is nothing to compare."
              + " Look up some keys first.");
    }
    for (Source source : plan.sources()) {
      List<LoggedLookup> matchingLookups =
          lookups.stream()
              .filter(lookup ->
                  plan.getAggregationForKey(lookup.getKeyBytes()).getView().source().equals(source))
              .toList();
      if (!matchingLookups.isEmpty()) {
        // The raw table is pinned after the log is read, so it has every record that a lookup saw.
        RawTable raw = snapshot.getRawTable(source);
        spark.reportProgress(
            "Recomputing " + matchingLookups.size() + " answers from " + source.name());
        check.checkSource(
            source,
            matchingLookups,
            RawRecord.findByKeys(
                raw,
                plan,
                matchingLookups.stream().map(LoggedLookup::key).collect(Collectors.toSet())));
      }
    }
    return new ParityReport(
        check.recordCount,
        check.excludedCount,
        lookups.size(),
        List.copyOf(check.results.values()),
        check.divergences,
        null);
  }

  private void checkSource(Source source, List<LoggedLookup> lookups, List<RawRecord> raw) {
    recordCount += raw.size();
    RecordDecoder decoder = new RecordDecoder(source);
    lookups.stream()
        .collect(
            Collectors.groupingBy(
                lookup -> plan.getAggregationForKey(lookup.getKeyBytes()),
                LinkedHashMap::new,
                Collectors.toList()))
        .forEach((aggregation, matchingLookups) -> {
          Map<Object, List<Candidate>> byId = new HashMap<>();
          for (RawRecord record : raw) {
            if (decoder.decode(record.payload()) instanceof DecodeResult.Parsed event
                && event.rejection() == null) {
              byte[] id = decoder.encodeId(event);
              byte[] key = aggregation.encodeKey(event.row());
              Candidate candidate =
                  new Candidate(
                      record,
                      event,
                      id == null ? new Object() : new ByteArrayKey(id),
                      decoder.hashContent(event),
                      key == null ? null : new ByteArrayKey(key));
              byId.computeIfAbsent(candidate.id(), _ -> new ArrayList<>()).add(candidate);
            }
          }
          Map<ByteArrayKey, List<List<Candidate>>> byKey = new HashMap<>();
          byId.values()
              .forEach(recordsOfId ->
                  recordsOfId.stream()
                      .map(Candidate::key)
                      .filter(Objects::nonNull)
                      .distinct()
                      .forEach(key ->
                          byKey.computeIfAbsent(key, _ -> new ArrayList<>()).add(recordsOfId)));
          matchingLookups.forEach(lookup ->
              checkLookup(
                  aggregation,
                  lookup,
                  byKey.getOrDefault(new ByteArrayKey(lookup.getKeyBytes()), List.of())));
        });
  }

  private void checkLookup(
      Aggregation aggregation, LoggedLookup lookup, List<List<Candidate>> recordsById) {
    boolean isLive = aggregation.getRefreshPolicy() == null;
    Comparator<Candidate> precedence =
        Comparator.comparingLong(Candidate::getArrivalTime).thenComparingLong(Candidate::digest);
    List<DecodeResult.Parsed> events = new ArrayList<>();
    boolean isUndefined = false;
    for (List<Candidate> recordsOfId : recordsById) {
      Optional<Candidate> batch =
          recordsOfId.stream()
              .filter(next -> next.raw().isIncludedAt(lookup.lastIngestBatch()))
              .min(precedence);
      List<Candidate> speed =
          recordsOfId.stream()
              .filter(next -> isLive && wasInRealtimeView(aggregation, lookup, next))
              .toList();
      // Two cases are undefined until the next batch run: which of several conflicting records
      // is counted, and a duplicate that arrives after id_horizon.
      isUndefined |=
          batch.isEmpty()
              ? speed.stream().map(Candidate::digest).distinct().count() > 1
              : !speed.isEmpty() && batch.get().raw().ingestBatch() < lookup.firstIdBatch();
      batch
          .or(() -> speed.stream().findFirst())
          .filter(winner ->
              new ByteArrayKey(lookup.getKeyBytes()).equals(winner.key())
                  && (isLive || winner.getArrivalTime() <= lookup.time()))
          .ifPresent(winner -> events.add(winner.event()));
    }
    @Nullable Object[] expected =
        NaiveModel.computeValues(
            aggregation, events, lookup.time(), List.copyOf(lookup.values().keySet()));
    if (isUndefined
        && lookup.values().entrySet().stream()
            .anyMatch(served ->
                !served.getValue().equals(PathComparison.formatValue(expected[served.getKey()])))) {
      excludedCount++;
      return;
    }
    lookup
        .values()
        .forEach((index, served) ->
            compareValue(
                aggregation,
                lookup,
                aggregation.getSchema().features().get(index).name(),
                served,
                PathComparison.formatValue(expected[index])));
  }

  private static boolean wasInRealtimeView(
      Aggregation aggregation, LoggedLookup lookup, Candidate candidate) {
    RawRecord raw = candidate.raw();
    return raw.origin().equals(aggregation.getView().source().topic())
        && raw.ingestBatch() > lookup.lastIngestBatch()
        && !raw.readmitted()
        && lookup.includesRecord(
            raw.partition(),
            raw.offset(),
            candidate.id() instanceof ByteArrayKey id ? id.getBytes() : null);
  }

  private void compareValue(
      Aggregation aggregation,
      LoggedLookup lookup,
      String feature,
      String served,
      String expected) {
    results.merge(
        feature,
        new ParityReport.PathResult(feature, PATH_NAME, 1, served.equals(expected) ? 0 : 1),
        ParityReport.PathResult::plus);
    if (!served.equals(expected) && divergences.size() < ParityReport.MAX_DIVERGENCES) {
      divergences.add(
          new ParityReport.Divergence(
              feature,
              aggregation.decodeKey(lookup.getKeyBytes()),
              Micros.toInstant(lookup.time()),
              new TreeMap<>(Map.of("naive model", expected, PATH_NAME, served))));
    }
  }
}
