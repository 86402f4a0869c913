package dev.tandem.batch.internal.view;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PayloadChunks;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.batch.spark.SpillFile;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.PointInTimeEvaluator;
import dev.tandem.features.timeline.Tile;
import dev.tandem.features.timeline.TimelineWriter;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.storage.catalog.CorrectionReason;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.io.Location;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes one partition of a batch view, key by key, and emits the files that it wrote. */
final class BatchViewWriter implements PartitionOperator<ShuffleRecord, TaskOutputFile> {

  /** Consumes the sorted tiles and events of one key. */
  private interface KeyWriter {
    void addTile(byte[] tile);

    void addEvent(ShuffleRecord record);

    void finish();
  }

  private final Plan plan;
  private final List<TaskOutputFile.Writer> pageFiles = new ArrayList<>();
  private final List<TaskOutputFile.Writer> checkpointFiles = new ArrayList<>();
  private final List<Supplier<KeyWriter>> writerFactories = new ArrayList<>();
  private final List<FeatureSampler> samplers = new ArrayList<>();
  private final PayloadChunks tileChunks = new PayloadChunks();
  private final long asOf;
  private final TaskOutputFile.Writer reasonFile;
  private byte[] key = {};
  private int ordinal;
  private boolean imported;
  private @Nullable KeyWriter writer;

  BatchViewWriter(Plan plan, long asOf, Location directory) {
    this.plan = plan;
    this.asOf = asOf;
    this.reasonFile = new TaskOutputFile.Writer(directory, TaskOutputFile.Kind.CAUSES, 0);
    for (Aggregation aggregation : plan.aggregations()) {
      pageFiles.add(
          new TaskOutputFile.Writer(directory, TaskOutputFile.Kind.PAGES, aggregation.getIndex()));
      checkpointFiles.add(
          new TaskOutputFile.Writer(directory, TaskOutputFile.Kind.CARRY, aggregation.getIndex()));
      samplers.add(new FeatureSampler(aggregation, directory));
      RefreshPolicy refresh = aggregation.getRefreshPolicy();
      if (refresh == null) {
        LiveKeyWriter live =
            new LiveKeyWriter(aggregation.getSchema(), plan.getEarliestLookupTime(asOf));
        writerFactories.add(() -> live);
      } else {
        WindowEvaluator windowEvaluator = new WindowEvaluator(aggregation.getSchema());
        List<Long> refreshTimes = refresh.listSnapshotTimes(plan.getEarliestLookupTime(asOf), asOf);
        List<Type> types = aggregation.getValueTypes();
        writerFactories.add(() -> new RefreshedKeyWriter(windowEvaluator, types, refreshTimes));
      }
    }
  }

  @Override
  public void accept(ShuffleRecord record, Consumer<TaskOutputFile> out) {
    if (writer == null || !Arrays.equals(key, record.key())) {
      finishKey();
      key = record.key();
      imported = false;
      ordinal = plan.getAggregationForKey(key).getIndex();
      writer = writerFactories.get(ordinal).get();
    }
    if (!imported && record.getKind() == ShuffleRecord.Kind.IMPORTED) {
      imported = true;
      reasonFile.accept(StoreKeys.encodeCorrectionKey(key, CorrectionReason.IMPORT), out);
    }
    if (record.getKind() != ShuffleRecord.Kind.TILE) {
      writer.addEvent(record);
      return;
    }
    // The payload is an 8-byte chunk index, followed by the chunk.
    byte[] tile =
        tileChunks.join(new ByteReader(record.payload()).seek(Long.BYTES).readRemaining());
    if (tile != null) {
      writer.addTile(tile);
    }
  }

  @Override
  public void finish(Consumer<TaskOutputFile> out) {
    finishKey();
    Stream.concat(pageFiles.stream(), checkpointFiles.stream()).forEach(file -> file.finish(out));
    samplers.forEach(sampler -> sampler.getFile().finish(out));
    reasonFile.finish(out);
  }

  private void finishKey() {
    if (writer != null) {
      writer.finish();
    }
  }

  private void writeCheckpointTile(AggregationSchema schema, Tile tile) {
    checkpointFiles.get(ordinal).put(key, tile.write(schema, new ByteWriter()).takeBytes());
  }

  /** Writes the timelines of a live aggregation, which lookups merge with the real-time view. */
  private final class LiveKeyWriter implements KeyWriter, PageCodec.PageSink {
    private final AggregationSchema schema;
    private final TimelineWriter timeline;
    private long lastPage = PageCodec.ROOT;

    LiveKeyWriter(AggregationSchema schema, long earliest) {
      this.schema = schema;
      this.timeline =
          new TimelineWriter(schema, earliest, this, tile -> writeCheckpointTile(schema, tile));
    }

    @Override
    public void addTile(byte[] tile) {
      timeline.add(Tile.read(schema, new ByteReader(tile)));
    }

    @Override
    public void addEvent(ShuffleRecord record) {
      timeline.add(record.toEvent());
    }

    @Override
    public void finish() {
      timeline.finish();
      samplers.get(ordinal).finishKey(asOf);
      lastPage = PageCodec.ROOT;
    }

    @Override
    public long allocatePage() {
      return ++lastPage;
    }

    @Override
    public void writePage(long page, byte[] bytes) {
      pageFiles.get(ordinal).put(StoreKeys.encodePageKey(StoreKeys.BATCH, key, page), bytes);
      samplers.get(ordinal).addPage(page, bytes);
    }
  }

  /**
   * Writes the values of a refreshed aggregation at each refresh time, with the evaluator that
   * training sets use.
   */
  private final class RefreshedKeyWriter implements KeyWriter {
    private final AggregationSchema schema;
    private final List<Type> types;
    private final List<Long> refreshTimes;
    private final PointInTimeEvaluator evaluator;
    private int nextTimeIndex;

    RefreshedKeyWriter(WindowEvaluator windowEvaluator, List<Type> types, List<Long> refreshTimes) {
      this.schema = windowEvaluator.getSchema();
      this.types = types;
      this.refreshTimes = refreshTimes;
      this.evaluator =
          new PointInTimeEvaluator(windowEvaluator, refreshTimes.getFirst(), new SpillFile());
    }

    @Override
    public void addTile(byte[] tile) {
      evaluator.add(Tile.read(schema, new ByteReader(tile)));
    }

    @Override
    public void addEvent(ShuffleRecord record) {
      evaluateBefore(record.getPosition());
      if (nextTimeIndex < refreshTimes.size()) {
        evaluator.add(record.toEvent(), record.getPosition());
      }
    }

    @Override
    public void finish() {
      evaluateBefore(Long.MAX_VALUE);
      evaluator.finish();
      evaluator.close();
    }

    private void evaluateBefore(long position) {
      for (;
          nextTimeIndex < refreshTimes.size() && refreshTimes.get(nextTimeIndex) < position;
          nextTimeIndex++) {
        long time = refreshTimes.get(nextTimeIndex);
        if (nextTimeIndex == 0) {
          evaluator.compactToTiles().forEach(tile -> writeCheckpointTile(schema, tile));
        }
        evaluator.query(
            time,
            values -> {
              pageFiles
                  .get(ordinal)
                  .put(StoreKeys.encodeRefreshKey(key, time), ValueCodec.writeRow(types, values));
              if (time == refreshTimes.getLast()) {
                samplers.get(ordinal).addValues(values);
              }
            });
      }
    }
  }
}
