package dev.tandem.batch.lake;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.annotation.Internal;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decodes archived Avro records that could not be decoded before. They move to a new ingest batch
 * with no topic and no files, so the gate checks them and servers treat them like an import. One
 * Delta commit adds that ingest batch and removes the old rows, so a record is never in the table
 * twice.
 */
@Internal
public final class Readmission {
  /**
   * The files that replace {@code original}, and the numbers of decoded rows that were kept and
   * erased.
   */
  private record Rewrite(
      DataFile original, List<DataFile> replacements, long decodedCount, long erasedCount)
      implements Serializable {}

  private Readmission() {}

  /**
   * Readmits the records of {@code raw} that the schema registry can now decode. The caller holds
   * the lake's lock, and rebuilds the event table afterwards.
   *
   * @throws dev.tandem.features.error.TandemException if a schema is needed and the registry is
   *     down
   */
  public static void readmitRecords(
      SparkRuntime sparkRuntime, RawTable raw, KafkaClientFactory kafka) {
    if (raw.getSource().isJson() || raw.isEmpty() || raw instanceof RawTableSnapshot) {
      return;
    }
    raw.discardUncommittedFiles();
    long ingestBatch = raw.getLastBatch() + 1;
    RewriteTask task =
        new RewriteTask(
            kafka,
            SerializablePlan.of(raw.getProject().plan()),
            raw.getSource().name(),
            raw.getProject().lake().readTombstones(),
            raw.getDirectory(),
            ingestBatch);
    List<Rewrite> rewrites =
        PartitionedInput.<DataFile, Rewrite>of(
                raw.getLog().readHead().files(), 0, file -> () -> task.rewriteFile(file).iterator())
            .toRdd(sparkRuntime.getContext())
            .collect();
    if (!rewrites.isEmpty()) {
      long count = rewrites.stream().mapToLong(Rewrite::decodedCount).sum();
      sparkRuntime.reportProgress(
          "Readmitting " + count + " quarantined records of " + raw.getSource().name());
      raw.appendReplacing(
          new IngestBatch(
              ingestBatch,
              IngestBatch.PENDING,
              Micros.now(),
              count,
              "",
              LogPosition.START,
              List.of()),
          rewrites.stream().map(Rewrite::original).toList(),
          rewrites.stream().flatMap(rewrite -> rewrite.replacements().stream()).toList());
      if (rewrites.stream().anyMatch(rewrite -> rewrite.erasedCount() > 0)) {
        raw.getLog().vacuum();
      }
    }
  }

  private record RewriteTask(
      KafkaClientFactory kafka,
      SerializablePlan plan,
      String sourceName,
      ErasureTombstones erasures,
      Location directory,
      long ingestBatch)
      implements Serializable {
    /** Returns an empty list if no row of {@code file} can be readmitted. */
    List<Rewrite> rewriteFile(DataFile file) {
      Source source = plan.getPlan().getSource(sourceName);
      RecordFormat.Reader reader = kafka.getRecordFormat(source).createReader();
      boolean hasDecodableRow = false;
      for (Iterator<RawRow> rows = RawRow.readFile(file); rows.hasNext() && !hasDecodableRow; ) {
        hasDecodableRow = decodeAgain(rows.next(), reader) != null;
      }
      if (!hasDecodableRow) {
        return List.of();
      }
      Predicate<RawRow> isErased = RawRow.createErasureFilter(source, erasures);
      TableWriter table =
          PartitionedInput.closeOnTaskCompletion(
              new TableWriter(directory, ingestBatch, RawRow.SCHEMA));
      long decodedCount = 0;
      long erasedCount = 0;
      for (Iterator<RawRow> rows = RawRow.readFile(file); rows.hasNext(); ) {
        RawRow row = rows.next();
        RawRow decoded = decodeAgain(row, reader);
        if (decoded == null) {
          row.write(table);
        } else if (isErased.test(decoded)) {
          erasedCount++;
        } else {
          decoded.write(table);
          decodedCount++;
        }
      }
      return List.of(new Rewrite(file, table.finish(), decodedCount, erasedCount));
    }

    /** Returns null if {@code row} needs no decoding, or still cannot be decoded. */
    private @Nullable RawRow decodeAgain(RawRow row, RecordFormat.Reader reader) {
      byte[] value = row.getValue();
      if (row.isImported() || value == null || !reader.requiresConversion(value)) {
        return null;
      }
      RawRow converted = row.convertValue(ingestBatch, reader);
      return converted.undecoded() == null ? converted : null;
    }
  }
}
