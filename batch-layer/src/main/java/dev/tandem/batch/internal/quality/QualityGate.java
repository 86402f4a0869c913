package dev.tandem.batch.internal.quality;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.internal.task.Shuffle;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.lake.RawRow;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.plan.GateCheck;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.report.Distribution;
import dev.tandem.storage.report.RunReport;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Evaluates a source's {@code gate} checks and blocking row checks on its raw records. */
public final class QualityGate {
  private QualityGate() {}

  /** The totals of one or more tasks. The arrays are indexed by gate check. */
  private static final class Totals implements Serializable {
    long recordCount;
    long quarantined;
    final BlockingFailures blocking = new BlockingFailures();
    final long[] nullCounts;
    final double[] sums;
    final Distribution[] distributions;

    Totals(int checkCount) {
      nullCounts = new long[checkCount];
      sums = new double[checkCount];
      distributions = new Distribution[checkCount];
      Arrays.fill(distributions, Distribution.EMPTY);
    }

    Totals plus(Totals other) {
      recordCount += other.recordCount;
      quarantined += other.quarantined;
      blocking.merge(other.blocking);
      for (int i = 0; i < nullCounts.length; i++) {
        nullCounts[i] += other.nullCounts[i];
        sums[i] += other.sums[i];
        distributions[i] = distributions[i].merge(other.distributions[i]);
      }
      return this;
    }
  }

  /**
   * Evaluates the gate on the ingest batches after {@code afterBatch}.
   *
   * @param isCompleteBatch false for a run between the scheduled ones, whose row count is not
   *     checked
   */
  public static RunReport.SourceReport checkNewRecords(
      SparkRuntime sparkRuntime,
      RawTable raw,
      long afterBatch,
      DriftBaseline baseline,
      boolean isCompleteBatch) {
    Source source = raw.getSource();
    sparkRuntime.reportProgress("Checking the new records of " + source.name() + " at the gate");
    raw.applyErasures();
    SerializablePlan plan = SerializablePlan.of(raw.getProject().plan());
    String name = source.name();
    PartitionedInput<RawRow> rows = raw.readActiveRows(afterBatch);
    Totals totals =
        rows.transform(() -> createTotalsOperator(plan.getPlan().getSource(name)))
            .toRdd(sparkRuntime.getContext())
            .fold(new Totals(source.gate().size()), Totals::plus);
    Map<Integer, Long> keyFailureCounts =
        source.gate().stream().noneMatch(QualityGate::isKeyedCheck)
            ? Map.of()
            : Shuffle.shuffleByKey(
                    sparkRuntime.getContext(),
                    rows.transform(() -> createKeyOperator(plan.getPlan().getSource(name))),
                    () -> new KeyOrderCounter(plan.getPlan().getSource(name)))
                .collect()
                .stream()
                .collect(
                    Collectors.toMap(
                        FailureCount::checkIndex, FailureCount::recordCount, Long::sum));
    List<RunReport.CheckResult> findings = new ArrayList<>();
    Map<String, Distribution> columns = new LinkedHashMap<>();
    double acceptedCount = (double) (totals.recordCount - totals.quarantined);
    for (int i = 0; i < source.gate().size(); i++) {
      GateCheck check = source.gate().get(i);
      double value =
          switch (check.measure()) {
            case ROWS -> isCompleteBatch ? (double) totals.recordCount : Double.NaN;
            case QUARANTINED -> (double) totals.quarantined / (double) totals.recordCount;
            case NULL_RATE -> (double) totals.nullCounts[i] / acceptedCount;
            case MEAN -> totals.sums[i] / (acceptedCount - (double) totals.nullCounts[i]);
            case DUPLICATES, BACKWARDS -> (double) keyFailureCounts.getOrDefault(i, 0L);
            case DRIFT -> {
              String column = check.arguments().getFirst().sql();
              columns.put(column, totals.distributions[i]);
              yield Objects.requireNonNullElse(
                  baseline.computeColumnDrift(name, column, totals.distributions[i]), Double.NaN);
            }
          };
      findings.add(
          createCheckResult(
              check,
              Double.isNaN(value) ? null : Math.clamp(value, -Double.MAX_VALUE, Double.MAX_VALUE)));
    }
    findings.addAll(totals.blocking.toFindings());
    return new RunReport.SourceReport(totals.recordCount, totals.quarantined, findings, columns);
  }

  /** Compares {@code value}, which is null if nothing was measured, with the check's bounds. */
  private static RunReport.CheckResult createCheckResult(GateCheck check, @Nullable Double value) {
    RunReport.CheckStatus failure =
        check.blocks() ? RunReport.CheckStatus.BLOCKED : RunReport.CheckStatus.WARNED;
    return new RunReport.CheckResult(
        check.name(),
        check.text(),
        value == null ? "not measured" : check.formatValue(value),
        check.formatBounds(),
        check.isViolatedBy(value) ? failure : RunReport.CheckStatus.PASSED);
  }

  /** Returns whether a row check of {@code source} has {@code else: block}. */
  public static boolean hasBlockingCheck(Source source) {
    return source.checks().stream().anyMatch(check -> check.action() == RowCheck.Action.BLOCK);
  }

  /**
   * Applies the blocking row checks of an edited source to records that are already published.
   *
   * @param lastBatch the last ingest batch that the active batch view covers
   * @param activePlan that view's plan. A record that blocks under it has been accepted before, and
   *     is skipped.
   * @return one finding for each blocking check that any other record fails
   */
  public static List<RunReport.CheckResult> checkPublishedRecords(
      SparkRuntime sparkRuntime, RawTable raw, long lastBatch, Plan activePlan) {
    String name = raw.getSource().name();
    sparkRuntime.reportProgress(
        "Checking the published records of " + name + " against its blocking checks");
    raw.applyErasures();
    SerializablePlan edited = SerializablePlan.of(raw.getProject().plan());
    SerializablePlan active = SerializablePlan.of(activePlan);
    return raw.readActiveRows(0)
        .<BlockingFailures>transform(() -> {
          Function<RawRow, DecodeResult> decodeEdited =
              createDecoder(edited.getPlan().getSource(name));
          Function<RawRow, DecodeResult> decodeActive =
              createDecoder(active.getPlan().getSource(name));
          return (row, out) -> {
            if (row.ingestBatch() <= lastBatch
                && decodeEdited.apply(row) instanceof DecodeResult.Parsed event
                && BlockingFailures.isBlocking(event)
                && !BlockingFailures.isBlocking(decodeActive.apply(row))) {
              BlockingFailures failures = new BlockingFailures();
              failures.addRecord(row, event);
              out.accept(failures);
            }
          };
        })
        .toRdd(sparkRuntime.getContext())
        .fold(new BlockingFailures(), BlockingFailures::merge)
        .toFindings();
  }

  private static boolean isKeyedCheck(GateCheck check) {
    return check.measure() == GateCheck.Measure.DUPLICATES
        || check.measure() == GateCheck.Measure.BACKWARDS;
  }

  private static Function<RawRow, DecodeResult> createDecoder(Source source) {
    RecordDecoder decoder = new RecordDecoder(source);
    return row -> decoder.decode(row.payload());
  }

  private static PartitionOperator<RawRow, Totals> createTotalsOperator(Source source) {
    Function<RawRow, DecodeResult> decoder = createDecoder(source);
    Totals totals = new Totals(source.gate().size());
    List<Distribution.Builder> distributions =
        Stream.generate(Distribution.Builder::new).limit(source.gate().size()).toList();
    return new PartitionOperator<>() {
      @Override
      public void accept(RawRow row, Consumer<Totals> out) {
        DecodeResult decodeResult = decoder.apply(row);
        totals.recordCount++;
        totals.quarantined += decodeResult.rejection() == null ? 0 : 1;
        if (decodeResult instanceof DecodeResult.Parsed event) {
          totals.blocking.addRecord(row, event);
          for (int i = 0; i < distributions.size() && event.rejection() == null; i++) {
            GateCheck check = source.gate().get(i);
            if (!isKeyedCheck(check) && !check.arguments().isEmpty()) {
              Object value = check.arguments().getFirst().evaluate(event.row());
              totals.nullCounts[i] += value == null || value instanceof EvaluationError ? 1 : 0;
              totals.sums[i] += value instanceof Number number ? number.doubleValue() : 0;
              if (check.measure() == GateCheck.Measure.DRIFT) {
                distributions.get(i).add(value);
              }
            }
          }
        }
      }

      @Override
      public void finish(Consumer<Totals> out) {
        Arrays.setAll(totals.distributions, i -> distributions.get(i).build());
        out.accept(totals);
      }
    };
  }

  /**
   * Emits a shuffle record for each keyed check of a row. Records are ordered only within one file
   * or partition, so the key of a {@code backwards} check includes that.
   */
  private static PartitionOperator<RawRow, ShuffleRecord> createKeyOperator(Source source) {
    Function<RawRow, DecodeResult> decoder = createDecoder(source);
    return (row, out) -> {
      if (decoder.apply(row) instanceof DecodeResult.Parsed event && event.rejection() == null) {
        for (int i = 0; i < source.gate().size(); i++) {
          GateCheck check = source.gate().get(i);
          ByteWriter prefix = new ByteWriter().writeLong(i);
          byte[] key =
              !isKeyedCheck(check)
                  ? null
                  : check.encodeKey(
                      check.measure() == GateCheck.Measure.BACKWARDS
                          ? prefix.writeFixedLong(
                              Hashing.xxh3_64().hashCharsToLong(row.origin()) + row.partition())
                          : prefix,
                      event.row());
          if (key != null) {
            out.accept(
                new ShuffleRecord(key, row.offset(), event.time(), ShuffleRecord.EMPTY_BYTES));
          }
        }
      }
    };
  }

  private record FailureCount(int checkIndex, long recordCount) implements Serializable {}

  /**
   * Counts the records whose key equals that of the previous record; for {@code backwards}, only
   * those with an earlier event time.
   */
  private static final class KeyOrderCounter
      implements PartitionOperator<ShuffleRecord, FailureCount> {
    private final Source source;
    private final long[] counts;
    private ShuffleRecord previous =
        new ShuffleRecord(ShuffleRecord.EMPTY_BYTES, 0, 0, ShuffleRecord.EMPTY_BYTES);

    KeyOrderCounter(Source source) {
      this.source = source;
      this.counts = new long[source.gate().size()];
    }

    @Override
    public void accept(ShuffleRecord keyed, Consumer<FailureCount> out) {
      int check = new ByteReader(keyed.key()).readInt();
      if (Arrays.equals(keyed.key(), previous.key())
          && (source.gate().get(check).measure() == GateCheck.Measure.DUPLICATES
              || keyed.detail() < previous.detail())) {
        counts[check]++;
      }
      previous = keyed;
    }

    @Override
    public void finish(Consumer<FailureCount> out) {
      IntStream.range(0, counts.length)
          .forEach(check -> out.accept(new FailureCount(check, counts[check])));
    }
  }
}
