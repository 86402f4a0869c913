package dev.tandem.batch.internal.view;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.PayloadChunks;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.internal.task.Shuffle;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.PointInTimeEvaluator;
import dev.tandem.features.timeline.Tile;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.report.Distribution;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Computes a batch view with one shuffle for all aggregations. Its inputs are the checkpoint tiles
 * of the previous batch view, and the events that those tiles do not cover.
 */
public final class BatchViewJob {
  /**
   * The files of a batch view, the distributions of the features that were computed, and the number
   * of events that were read.
   */
  public record Result(
      List<Manifest.FileGroup> aggregations,
      List<Manifest.FileGroup> ids,
      Manifest.FileGroup correctionReasons,
      Map<String, Distribution> features,
      long eventsRead) {}

  private static final Logger LOG = LoggerFactory.getLogger(BatchViewJob.class);

  private final SparkRuntime runtime;
  private final Project project;
  private final Map<String, EventTable> tables;
  private final @Nullable Manifest previous;
  private final long asOf;
  private final ReusePlan reusePlan;
  private final List<IncrementalBoundary> boundaries;
  private long eventsRead;

  /**
   * Prepares the job, and verifies the checkpoint files of {@code previous}.
   *
   * @param tables each source's event table, by source name
   * @param previous the previous batch view; null if there is none
   * @param asOf the as-of time of the new batch view, in epoch microseconds
   */
  public BatchViewJob(
      SparkRuntime runtime,
      Project project,
      Map<String, EventTable> tables,
      @Nullable Manifest previous,
      long asOf,
      ReusePlan reusePlan) {
    this.runtime = runtime;
    this.project = project;
    this.tables = tables;
    this.previous = previous;
    this.asOf = asOf;
    this.reusePlan = reusePlan;
    this.boundaries =
        project.plan().aggregations().stream().map(this::findCheckpointBoundary).toList();
  }

  /**
   * Writes the files that are not reused into a new subdirectory, named {@code directory}, of the
   * lake's batch view directory.
   */
  public Result build(String directory) {
    Plan plan = project.plan();
    boolean reusesEverything =
        reusePlan.sourceCutoffs().size() == plan.sources().size()
            && reusePlan.aggregationFiles().size() == plan.aggregations().size();
    List<TaskOutputFile> outputFiles =
        reusesEverything
            ? List.of()
            : writeFiles(project.lake().getLayout().getBatchViewRoot().resolve(directory));
    BiFunction<TaskOutputFile.Kind, Integer, List<KeyValueFile>> files =
        (kind, ordinal) ->
            outputFiles.stream()
                .filter(file -> file.kind() == kind && file.ordinal() == ordinal)
                .map(TaskOutputFile::file)
                .toList();
    Map<String, Distribution> features = new LinkedHashMap<>();
    plan.aggregations()
        .forEach(aggregation ->
            features.putAll(
                FeatureSampler.readDistributions(
                    aggregation,
                    project.lake().getLayout().getBatchViewRoot().resolve(directory),
                    files.apply(TaskOutputFile.Kind.SAMPLE, aggregation.getIndex()),
                    asOf)));
    return new Result(
        plan.aggregations().stream()
            .map(aggregation ->
                reusePlan
                    .aggregationFiles()
                    .getOrDefault(
                        aggregation.getIndex(),
                        new Manifest.FileGroup(
                            aggregation.getFingerprint(),
                            directory,
                            files.apply(TaskOutputFile.Kind.PAGES, aggregation.getIndex()),
                            files.apply(TaskOutputFile.Kind.CARRY, aggregation.getIndex()))))
            .toList(),
        plan.sources().stream()
            .map(source ->
                reusePlan.sourceCutoffs().containsKey(source.name())
                    ? requireNonNull(previous).findEventIds(source).orElseThrow()
                    : new Manifest.FileGroup(
                        source.computeFingerprint(),
                        directory,
                        files.apply(TaskOutputFile.Kind.IDS, plan.sources().indexOf(source)),
                        List.of()))
            .toList(),
        new Manifest.FileGroup(
            plan.computeFingerprint(),
            directory,
            files.apply(TaskOutputFile.Kind.CAUSES, 0),
            List.of()),
        features,
        eventsRead);
  }

  private List<TaskOutputFile> writeFiles(Location directory) {
    JavaSparkContext spark = runtime.getContext();
    LongAccumulator eventCounter = spark.sc().longAccumulator();
    SerializablePlan plan = SerializablePlan.of(project.plan());
    List<PartitionedInput<ShuffleRecord>> records = new ArrayList<>();
    List<PartitionedInput<TaskOutputFile>> auxiliaryFiles = new ArrayList<>();
    List<Source> sources = project.plan().sources();
    for (Source source : sources) {
      EventTable table = getEventTable(source);
      Manifest.SourceCutoff previousCutoff =
          previous == null ? null : previous.sources().get(source.name());
      List<Aggregation> rebuilt =
          project.plan().getAggregations(source).stream()
              .filter(aggregation -> !reusePlan.reusesAggregation(aggregation))
              .toList();
      if (!rebuilt.isEmpty()) {
        records.add(
            scanEvents(table, rebuilt, table.listImportsSince(previousCutoff), eventCounter));
      }
      rebuilt.stream()
          .filter(aggregation ->
              !boundaries.get(aggregation.getIndex()).equals(IncrementalBoundary.NONE))
          .forEach(aggregation -> records.add(readCheckpointTiles(aggregation, plan)));
      if (!reusePlan.sourceCutoffs().containsKey(source.name())) {
        auxiliaryFiles.add(
            AuxiliaryFileWriter.writeIds(
                table.readRecentIds(), sources.indexOf(source), directory));
        auxiliaryFiles.add(
            AuxiliaryFileWriter.writeCorrectionReasons(
                table.readCorrections(previousCutoff), plan, source.name(), directory));
      }
    }
    long time = asOf;
    List<TaskOutputFile> outputFiles =
        Shuffle.shuffleByKey(
                spark,
                PartitionedInput.union(records),
                () -> new BatchViewWriter(plan.getPlan(), time, directory))
            .union(PartitionedInput.union(auxiliaryFiles).toRdd(spark))
            .collect();
    eventsRead = eventCounter.sum();
    return outputFiles;
  }

  private IncrementalBoundary findCheckpointBoundary(Aggregation aggregation) {
    Manifest.FileGroup fileGroup =
        previous == null || reusePlan.reusesAggregation(aggregation)
            ? null
            : previous.findFileGroup(aggregation).orElse(null);
    if (previous == null || fileGroup == null) {
      return IncrementalBoundary.NONE;
    }
    try {
      fileGroup
          .checkpoint()
          .forEach(
              file -> file.verify(project.lake().getLayout().getFileGroupDirectory(fileGroup)));
      return IncrementalBoundary.of(
          aggregation,
          getEventTable(aggregation.getView().source()).getCutoff(),
          previous,
          project.plan().getEarliestLookupTime(asOf));
    } catch (TandemException e) {
      LOG.warn("The previous batch view's checkpoint is damaged, so this run reads all events", e);
      return IncrementalBoundary.NONE;
    }
  }

  private EventTable getEventTable(Source source) {
    return requireNonNull(tables.get(source.name()));
  }

  private PartitionedInput<ShuffleRecord> scanEvents(
      EventTable table,
      List<Aggregation> scannedAggregations,
      long[] imports,
      LongAccumulator eventCounter) {
    List<IncrementalBoundary> checkpointBoundaries = boundaries;
    long until = asOf;
    long[] lookbackStarts =
        project.plan().aggregations().stream()
            .mapToLong(planned ->
                planned
                    .getSchema()
                    .getLookbackStart(
                        IncrementalBoundary.getFirstEvaluationTime(
                            planned, project.plan().getEarliestLookupTime(until))))
            .toArray();
    List<Integer> ordinals = scannedAggregations.stream().map(Aggregation::getIndex).toList();
    return table.scan(
        ordinals.stream()
            .<FilterPredicate>map(ordinal ->
                FilterApi.and(
                    checkpointBoundaries.get(ordinal).toUncoveredFilter(),
                    EventTable.createMinTimeFilter(lookbackStarts[ordinal])))
            .distinct()
            .reduce(FilterApi::or)
            .orElseThrow(),
        scannedAggregations,
        plan -> {
          List<Aggregation> aggregations = ordinals.stream().map(plan.aggregations()::get).toList();
          return (ingestBatch, time, arrival, row, out) -> {
            boolean needed = false;
            for (Aggregation aggregation : aggregations) {
              if (time < lookbackStarts[aggregation.getIndex()]
                  || checkpointBoundaries
                      .get(aggregation.getIndex())
                      .coversEvent(ingestBatch, time, arrival)) {
                continue;
              }
              needed = true;
              boolean live = aggregation.getRefreshPolicy() == null;
              long position = live ? time : PointInTimeEvaluator.getVisibleTime(time, arrival);
              byte[] key = live || position <= until ? aggregation.encodeKey(row) : null;
              if (key != null) {
                ShuffleRecord.Kind kind =
                    live && Arrays.binarySearch(imports, ingestBatch) >= 0
                        ? ShuffleRecord.Kind.IMPORTED
                        : ShuffleRecord.Kind.EVENT;
                out.accept(
                    ShuffleRecord.of(key, kind, position, time, aggregation.encodeInputs(row)));
              }
            }
            eventCounter.add(needed ? 1 : 0);
          };
        });
  }

  /**
   * Reads the checkpoint tiles of an aggregation from the previous batch view. Their keys are
   * rewritten, because the aggregation may have had another ordinal there.
   */
  private PartitionedInput<ShuffleRecord> readCheckpointTiles(
      Aggregation checkpointed, SerializablePlan plan) {
    Manifest.FileGroup fileGroup =
        requireNonNull(previous).findFileGroup(checkpointed).orElseThrow();
    int ordinal = checkpointed.getIndex();
    return PartitionedInput.fromFiles(
            project.lake().getLayout().getFileGroupDirectory(fileGroup), fileGroup.checkpoint())
        .transform(() -> {
          Aggregation aggregation = plan.getPlan().aggregations().get(ordinal);
          return (entry, out) -> {
            ByteReader key = new ByteReader(entry.key());
            key.readInt();
            long firstTime =
                Tile.read(aggregation.getSchema(), new ByteReader(entry.value())).getFirstTime();
            byte[] rewrittenKey =
                new ByteWriter().writeLong(ordinal).writeRaw(key.readRemaining()).takeBytes();
            List<byte[]> chunks = PayloadChunks.split(entry.value());
            for (int index = 0; index < chunks.size(); index++) {
              // A key's tiles start at distinct times, so the index orders the chunks of each.
              out.accept(
                  ShuffleRecord.of(
                      rewrittenKey,
                      ShuffleRecord.Kind.TILE,
                      aggregation.getRefreshPolicy() == null
                          ? firstTime
                          : ShuffleRecord.MIN_POSITION,
                      firstTime,
                      new ByteWriter()
                          .writeFixedLong(index)
                          .writeRaw(chunks.get(index))
                          .takeBytes()));
            }
          };
        });
  }
}
