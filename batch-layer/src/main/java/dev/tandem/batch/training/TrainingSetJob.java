package dev.tandem.batch.training;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.quality.HistoryOverlap;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.internal.task.Shuffle;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.lake.EventTable;
import dev.tandem.batch.lake.LakeSnapshot;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.PointInTimeEvaluator;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * Builds a training set: a point-in-time join that adds to each row the feature values at its time.
 *
 * <p>The first shuffle groups events and row queries by key, and {@link PointInTimeJoinOperator}
 * evaluates each key in one pass. The second returns the results to row order for {@link
 * RowAssembler}. Not thread-safe; {@link #close} deletes the temporary files.
 */
public final class TrainingSetJob implements AutoCloseable {
  /**
   * The parameters of a training set.
   *
   * @param features the names of the features to add
   * @param out the output file or Delta table; null for {@link #computeValues}
   * @param includeLateEvents whether live features include events that arrived after the row's
   *     time, as a later lookup for that time does
   * @param csvRaw whether CSV and TSV cells that are formulas stay unescaped
   */
  public record Request(
      TrainingRows.Origin rows,
      List<String> features,
      @Nullable Location out,
      boolean includeLateEvents,
      boolean csvRaw) {
    /** Creates a request that escapes formulas. */
    public Request(
        TrainingRows.Origin rows,
        List<String> features,
        @Nullable Location out,
        boolean includeLateEvents) {
      this(rows, features, out, includeLateEvents, false);
    }
  }

  /**
   * The counts of a completed training set.
   *
   * @param eventCount the events in the time range that the rows' windows span
   * @param hiddenEvents the events that arrived after a row of their key whose lookback covers
   *     them; for each source, the largest count among its aggregations
   * @param escapedCells the CSV or TSV cells that were escaped as formulas
   */
  public record Result(
      long rowCount, int featureCount, long eventCount, long hiddenEvents, long escapedCells) {}

  /** A feature query that can be sent to Spark tasks. */
  private record SerializableQuery(SerializablePlan plan, List<String> features)
      implements Serializable {
    FeatureQuery toQuery() {
      return new FeatureQuery(plan.getPlan(), features);
    }
  }

  private final SparkRuntime runtime;
  private final Project project;
  private final Request request;
  private final FeatureQuery query;
  private final SerializableQuery serializableQuery;
  private final Map<Source, ArrivalCounts> arrivals = new LinkedHashMap<>();
  private final Map<Integer, LongAccumulator> hiddenEventsByAggregation = new HashMap<>();
  private @Nullable FormulaEscaper escaper;

  private final OutputFormat format;
  private TrainingRows rows;

  /**
   * Reads and validates the input rows, which needs no Kafka, and starts Spark in the background.
   *
   * @throws TandemException if a feature, the output path or a row is invalid
   */
  public TrainingSetJob(SparkRuntime runtime, Project project, Request request) {
    this.runtime = runtime;
    this.project = project;
    this.request = request;
    this.query = new FeatureQuery(project.plan(), request.features());
    this.serializableQuery =
        new SerializableQuery(SerializablePlan.of(project.plan()), List.copyOf(request.features()));
    this.format = request.out() == null ? OutputFormat.VALUES : OutputFormat.of(request.out());
    this.rows = readRows(runtime, project, query, request.rows());
  }

  private static TrainingRows readRows(
      SparkRuntime runtime, Project project, FeatureQuery query, TrainingRows.Origin origin) {
    TrainingRows rows = new TrainingRows(runtime.createScratchDirectory(), query, origin);
    try {
      runtime.start();
      switch (origin) {
        case TrainingRows.FromFiles files -> rows.readFiles(runtime, project, files);
        case TrainingRows.Typed typed -> rows.addTypedRows(typed);
        case TrainingRows.Grid grid -> TrainingRows.selectGridRead(query, grid);
      }
      return rows;
    } catch (RuntimeException e) {
      rows.close();
      throw e;
    }
  }

  @Override
  public void close() {
    rows.close();
  }

  /**
   * Computes the features, and writes the output, which the request must name.
   *
   * @param kafka also reads the records that are not yet archived, so that the rows see the same
   *     events as lookups; null to read only the lake
   * @throws TandemException if a source has no records, its topic appears to be a replay, or a
   *     feature cannot be evaluated
   */
  public Result build(@Nullable KafkaClientFactory kafka) {
    return build(
        kafka,
        (layout, parts) ->
            new TrainingOutput(runtime, layout, rows.getSpool().getDirectory())
                .write(parts, requireNonNull(request.out())));
  }

  /**
   * Works as {@link #build(KafkaClientFactory)}, but writes no file, and passes each row's feature
   * values to {@code consumer} in row order. The request's {@code out} must be null.
   */
  public Result computeValues(
      @Nullable KafkaClientFactory kafka, Consumer<@Nullable Object[]> consumer) {
    return build(
        kafka,
        (_, parts) -> parts.forEach(part -> TypedValuesPartWriter.readRows(query, part, consumer)));
  }

  private Result build(
      @Nullable KafkaClientFactory kafka, BiConsumer<OutputLayout, List<Location>> output) {
    List<Location> parts = LakeSnapshot.read(runtime, project, kafka, this::computeParts);
    if (!request.includeLateEvents()) {
      arrivals.forEach((source, counts) -> counts.requireNoReplay(source));
    }
    output.accept(rows.createLayout(format, escaper), parts);
    return new Result(
        rows.getRowCount(),
        query.getOutputs().size(),
        arrivals.values().stream().mapToLong(ArrivalCounts::getEventCount).sum(),
        arrivals.keySet().stream().mapToLong(this::countHiddenEvents).sum(),
        escaper == null ? 0 : escaper.escapedCells().sum());
  }

  private long countHiddenEvents(Source source) {
    return project.plan().getAggregations(source).stream()
        .flatMap(
            aggregation -> Stream.ofNullable(hiddenEventsByAggregation.get(aggregation.getIndex())))
        .mapToLong(LongAccumulator::sum)
        .max()
        .orElse(0);
  }

  private List<Location> computeParts(LakeSnapshot snapshot) {
    if (snapshot.isRetry()) {
      // Discards the generated rows, output parts and counts of the previous attempt.
      rows.close();
      rows = readRows(runtime, project, query, request.rows());
      arrivals.clear();
    }
    escaper =
        request.csvRaw() ? null : new FormulaEscaper(runtime.getContext().sc().longAccumulator());
    Map<Source, EventTable> tables = buildEventTables(snapshot);
    if (request.rows() instanceof TrainingRows.Grid grid) {
      FeatureQuery.AggregationRead read = TrainingRows.selectGridRead(query, grid);
      rows.generateGridRows(
          grid,
          read,
          DistinctKeyJob.writeKeys(
              runtime,
              requireNonNull(tables.get(read.aggregation().getView().source())),
              read.aggregation(),
              rows.getSpool().getDirectory()));
    }
    runtime.reportProgress(String.format(Locale.ROOT, "Computing %,d rows", rows.getRowCount()));
    return rows.getRowCount() == 0
        ? List.of()
        : joinFeatures(tables, rows.createLayout(format, escaper));
  }

  private Map<Source, EventTable> buildEventTables(LakeSnapshot snapshot) {
    Map<Source, EventTable> tables = new LinkedHashMap<>();
    for (Source source :
        query.getReads().stream()
            .map(read -> read.aggregation().getView().source())
            .distinct()
            .toList()) {
      if (snapshot.getRawTable(source).isEmpty()
          && (request.out() == null || !(request.rows() instanceof TrainingRows.Typed))) {
        throw new TandemException(
            ErrorCode.FAILED_PRECONDITION,
            "The source "
                + source.name()
                + " has no records, so every value would be empty. Import its history with"
                + " 'tandem import'.");
      }
      EventTable table = snapshot.buildEventTable(source);
      HistoryOverlap.checkEventTable(
          runtime, table, project.lake().getCatalog().findLatest().orElse(null));
      tables.put(source, table);
    }
    return tables;
  }

  private List<Location> joinFeatures(Map<Source, EventTable> tables, OutputLayout layout) {
    List<KeyValueFile> chunks = rows.getSpool().finish();
    Location directory = rows.getSpool().getDirectory();
    SerializableQuery taskQuery = serializableQuery;
    List<PartitionedInput<ShuffleRecord>> records = new ArrayList<>();
    tables.forEach((source, table) -> records.add(scanEvents(source, table)));
    records.add(
        generateQueries(
                taskQuery, PartitionedInput.fromFiles(rows.getSpool().getDirectory(), chunks))
            .scaleSizeEstimate(query.getReads().size()));
    Map<Integer, LongAccumulator> hiddenEvents = Map.copyOf(hiddenEventsByAggregation);
    JavaRDD<byte[]> results =
        Shuffle.shuffleByKey(
            runtime.getContext(),
            PartitionedInput.union(records),
            () ->
                new HiddenEventCounter(
                        taskQuery.plan().getPlan(),
                        hiddenEvents,
                        new PointInTimeJoinOperator(
                            taskQuery.plan().getPlan(), taskQuery.toQuery()))
                    .andThen(Shuffle.createOrderSorter(chunks.size())));
    return Shuffle.shuffleByOrder(
            results,
            chunks.size(),
            () ->
                new RowAssembler(
                    taskQuery.toQuery(),
                    layout,
                    directory,
                    chunks.get(TaskContext.getPartitionId())))
        .collect();
  }

  private static PartitionedInput<ShuffleRecord> generateQueries(
      SerializableQuery taskQuery, PartitionedInput<KeyValueFile.Entry> chunks) {
    List<PartitionedInput<ShuffleRecord>> inputs = new ArrayList<>();
    for (PartitionedInput.Task<KeyValueFile.Entry> chunk : chunks.tasks()) {
      long firstRowId = (long) inputs.size() << Integer.SIZE;
      inputs.add(
          new PartitionedInput<>(List.of(chunk), chunks.estimatedBytes() / chunks.tasks().size())
              .transform(() -> new QueryGenerator(taskQuery.toQuery(), firstRowId)));
    }
    return PartitionedInput.union(inputs);
  }

  private PartitionedInput<ShuffleRecord> scanEvents(Source source, EventTable table) {
    List<Aggregation> requestedAggregations =
        query.getReads().stream()
            .map(FeatureQuery.AggregationRead::aggregation)
            .distinct()
            .filter(project.plan().getAggregations(source)::contains)
            .toList();
    List<Integer> ordinals = requestedAggregations.stream().map(Aggregation::getIndex).toList();
    long lookbackStart =
        requestedAggregations.stream()
            .mapToLong(aggregation ->
                aggregation
                    .getSchema()
                    .getLookbackStart(
                        QueryGenerator.getEvaluationTime(aggregation, rows.getMinTime())))
            .min()
            .orElseThrow();
    long maxRowTime = rows.getMaxTime();
    boolean includeLateEvents = request.includeLateEvents();
    ArrivalCounts counts = new ArrivalCounts(runtime, table.getRawTable(), maxRowTime);
    arrivals.put(source, counts);
    ordinals.forEach(ordinal ->
        hiddenEventsByAggregation.put(ordinal, runtime.getContext().sc().longAccumulator()));
    return table.scan(
        FilterApi.and(
            EventTable.createMinTimeFilter(lookbackStart),
            FilterApi.lt(EventTable.TIME, maxRowTime)),
        requestedAggregations,
        plan -> {
          List<Aggregation> aggregations = ordinals.stream().map(plan.aggregations()::get).toList();
          return (ingestBatch, time, arrival, row, out) -> {
            if (time < lookbackStart || time >= maxRowTime) {
              return;
            }
            counts.addEvent(ingestBatch, arrival);
            for (Aggregation aggregation : aggregations) {
              byte[] key = aggregation.encodeKey(row);
              if (key != null) {
                long visibleFrom =
                    PointInTimeEvaluator.getVisibleTime(
                        time,
                        includeLateEvents && aggregation.getRefreshPolicy() == null
                            ? time
                            : arrival);
                out.accept(
                    ShuffleRecord.of(
                        key,
                        ShuffleRecord.Kind.EVENT,
                        visibleFrom,
                        time,
                        aggregation.encodeInputs(row)));
              }
            }
          };
        });
  }
}
