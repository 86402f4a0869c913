package dev.tandem.batch.lake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.batch.internal.table.TableReader;
import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.storage.report.QuarantineSummary;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.jspecify.annotations.Nullable;

/** Reads an event table's quarantined records. */
public final class QuarantineQuery {
  private QuarantineQuery() {}

  /**
   * Runs a Spark job that counts the quarantined records of {@code table} by reason.
   *
   * @param maxExamples the maximum number of examples for each reason; the latest are kept
   */
  public static QuarantineSummary summarize(
      SparkRuntime sparkRuntime, EventTable table, int maxExamples) {
    return TableReader.readFiltered(
            table.getFiles(),
            0,
            FilterApi.eq(EventTable.TIME, null),
            "load",
            "time",
            "reason",
            "origin",
            "payload")
        .transform(() -> createSummaryOperator(maxExamples))
        .toRdd(sparkRuntime.getContext())
        .fold(
            QuarantineSummary.EMPTY,
            (a, b) -> {
              QuarantineSummary.Builder merged = new QuarantineSummary.Builder(maxExamples);
              Stream.concat(a.reasons().stream(), b.reasons().stream()).forEach(merged::add);
              return merged.build();
            });
  }

  private static PartitionOperator<TableReader, QuarantineSummary> createSummaryOperator(
      int maxExamples) {
    QuarantineSummary.Builder summary = new QuarantineSummary.Builder(maxExamples);
    return new PartitionOperator<>() {
      @Override
      public void accept(TableReader table, Consumer<QuarantineSummary> out) {
        @Nullable Object[] row = table.readValues();
        if (row[0] instanceof Long ingestBatch
            && row[2] instanceof byte[] reason
            && row[3] instanceof byte[] origin) {
          summary.add(
              ingestBatch, new String(origin, UTF_8), new String(reason, UTF_8), (byte[]) row[4]);
        }
      }

      @Override
      public void finish(Consumer<QuarantineSummary> out) {
        out.accept(summary.build());
      }
    };
  }
}
