package dev.tandem.batch.lake;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.annotation.Internal;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.document.VersionedDocument;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

/**
 * Removes the records of erased entities from a raw table. The lake's other data is rebuilt from
 * the raw tables.
 */
@Internal
public final class RawTablePurgeJob {

  /**
   * The erasures that have been applied to a raw table.
   *
   * @param erasures the number of tombstones applied
   * @param columns the source's columns at that time, which decide what a tombstone can match
   * @param revision incremented by each purge whose tombstones apply to the source
   */
  @StoredDocument(StoredFormat.ERASURE_PROGRESS)
  record Progress(
      @JsonProperty("erasures") int erasures,
      @JsonProperty("columns") String columns,
      @JsonProperty("revision") int revision) {}

  private record RewrittenFile(DataFile before, List<DataFile> after) implements Serializable {}

  private RawTablePurgeJob() {}

  static Progress readProgress(Lake lake, Source source) {
    return getProgressDocument(lake, source).find().orElse(new Progress(0, "", 0));
  }

  static boolean isApplied(Lake lake, Source source) {
    return findPendingErasures(lake, source).tombstones().isEmpty();
  }

  /** Returns the tombstones to apply: all of them if the source's columns have changed. */
  static ErasureTombstones findPendingErasures(Lake lake, Source source) {
    List<ErasureTombstones.Tombstone> tombstones = lake.readTombstones().tombstones();
    Progress progress = readProgress(lake, source);
    return new ErasureTombstones(
        List.copyOf(
            tombstones.subList(
                progress.columns().equals(describeColumns(source)) ? progress.erasures() : 0,
                tombstones.size())));
  }

  /** Includes the decoder's version, because that too decides which records an erasure matches. */
  private static String describeColumns(Source source) {
    return source.columns().fields() + " decoder " + RawRow.DECODER_VERSION;
  }

  /** Applies the pending erasures to {@code raw}, and deletes the files of its earlier versions. */
  static void purge(SparkRuntime sparkRuntime, Project project, RawTable raw) {
    ErasureTombstones pendingErasures = findPendingErasures(project.lake(), raw.getSource());
    if (pendingErasures.tombstones().isEmpty()) {
      return;
    }
    boolean appliesToSource = !pendingErasures.createFilter(raw.getSource()).isEmpty();
    if (appliesToSource) {
      sparkRuntime.reportProgress("Erasing from " + raw.getSource().name());
      SerializablePlan plan = SerializablePlan.of(project.plan());
      String name = raw.getSource().name();
      Location directory = raw.getDirectory();
      long lastBatch = raw.getLastBatch();
      List<RewrittenFile> rewritten =
          PartitionedInput.<DataFile, RewrittenFile>of(
                  raw.getLog().readHead().files(),
                  0,
                  file ->
                      () ->
                          rewriteFile(
                                  file,
                                  directory,
                                  lastBatch,
                                  createErasedTimeFunction(
                                      plan.getPlan().getSource(name), pendingErasures))
                              .stream()
                              .iterator())
              .toRdd(sparkRuntime.getContext())
              .collect();
      if (!rewritten.isEmpty()) {
        raw.getLog()
            .replace(
                rewritten.stream().map(RewrittenFile::before).toList(),
                rewritten.stream().flatMap(file -> file.after().stream()).toList(),
                true);
      }
      raw.getLog().vacuum();
    }
    getProgressDocument(project.lake(), raw.getSource())
        .write(
            new Progress(
                project.lake().readTombstones().tombstones().size(),
                describeColumns(raw.getSource()),
                readProgress(project.lake(), raw.getSource()).revision()
                    + (appliesToSource ? 1 : 0)));
  }

  /** Copies {@code file} without its erased rows; empty if it has none. */
  private static Optional<RewrittenFile> rewriteFile(
      DataFile file, Location directory, long lastBatch, Function<RawRow, OptionalLong> erased) {
    Iterator<RawRow> rows = RawRow.readFile(file);
    while (rows.hasNext()) {
      if (erased.apply(rows.next()).isPresent()) {
        TableWriter remainingRows =
            PartitionedInput.closeOnTaskCompletion(
                new TableWriter(
                    directory,
                    DataFile.parseIngestBatch(file.path()).orElse(lastBatch),
                    RawRow.SCHEMA));
        RawRow.readFile(file)
            .forEachRemaining(row -> {
              if (erased.apply(row).isEmpty()) {
                row.write(remainingRows);
              }
            });
        return Optional.of(new RewrittenFile(file, remainingRows.finish()));
      }
    }
    return Optional.empty();
  }

  /**
   * Returns a function that gives the event time of an erased row ({@link Micros#MIN} if it is
   * malformed), and is empty for any other row.
   */
  public static Function<RawRow, OptionalLong> createErasedTimeFunction(
      Source source, ErasureTombstones erasures) {
    ErasureTombstones.ErasureFilter erasureFilter = erasures.createFilter(source);
    RecordDecoder decoder = new RecordDecoder(source);
    return row -> {
      DecodeResult decodeResult = row.decode(decoder);
      return row.isErasedBy(erasureFilter, decodeResult)
          ? OptionalLong.of(
              decodeResult instanceof DecodeResult.Parsed event ? event.time() : Micros.MIN)
          : OptionalLong.empty();
    };
  }

  private static VersionedDocument<Progress> getProgressDocument(Lake lake, Source source) {
    return new VersionedDocument<>(
        lake.getLayout().getIngestBatchDirectory(source), "erased", Progress.class);
  }
}
