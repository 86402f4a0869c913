package dev.tandem.batch.internal.view;

import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.report.Distribution;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Samples feature values at a batch view's as-of time. Keys arrive in hash order, so the first keys
 * of a partition are a uniform sample.
 */
final class FeatureSampler {
  private static final int SAMPLE_SIZE = 4_000;
  private static final int MAX_BYTES_PER_KEY = 8 << 20;

  private final Aggregation aggregation;
  private final WindowEvaluator evaluator;
  private final TaskOutputFile.Writer file;
  private final Map<Long, byte[]> pages = new HashMap<>();
  private long keyBytes;
  private int remainingKeyCount = Math.ceilDiv(SAMPLE_SIZE, TaskContext.get().numPartitions());

  FeatureSampler(Aggregation aggregation, Location directory) {
    this.aggregation = aggregation;
    this.evaluator = new WindowEvaluator(aggregation.getSchema());
    this.file =
        new TaskOutputFile.Writer(directory, TaskOutputFile.Kind.SAMPLE, aggregation.getIndex());
  }

  /**
   * Buffers a timeline page of the current key, unless the key exceeds {@code MAX_BYTES_PER_KEY}.
   */
  void addPage(long pageId, byte[] page) {
    keyBytes += page.length;
    if (remainingKeyCount > 0 && keyBytes <= MAX_BYTES_PER_KEY) {
      pages.put(pageId, page);
    }
  }

  /**
   * Evaluates the current key at {@code asOf}. The root page is written last, so if it is buffered,
   * all pages are.
   */
  void finishKey(long asOf) {
    if (pages.containsKey(PageCodec.ROOT)) {
      PageCodec.PageLoader loader =
          pageId -> PageCodec.read(aggregation.getSchema(), requireNonNull(pages.get(pageId)));
      addValues(
          evaluator.evaluate(
              List.of(new Timeline(aggregation.getSchema(), loader.load(PageCodec.ROOT), loader)),
              asOf));
    }
    pages.clear();
    keyBytes = 0;
  }

  void addValues(@Nullable Object[] values) {
    if (remainingKeyCount > 0) {
      remainingKeyCount--;
      file.put(ShuffleRecord.EMPTY_BYTES, ValueCodec.writeRow(aggregation.getValueTypes(), values));
    }
  }

  TaskOutputFile.Writer getFile() {
    return file;
  }

  /**
   * Returns each feature's distribution from the sample {@code files}, and deletes them. A
   * timestamp would always drift, so its age in seconds at {@code asOf} is used.
   */
  static Map<String, Distribution> readDistributions(
      Aggregation aggregation, Location directory, List<KeyValueFile> files, long asOf) {
    List<Type> types = aggregation.getValueTypes();
    List<Distribution.Builder> builders =
        Stream.generate(Distribution.Builder::new).limit(types.size()).toList();
    files.stream()
        .flatMap(file -> file.read(directory))
        .map(entry -> ValueCodec.readRow(types, entry.value()))
        .forEach(row ->
            IntStream.range(0, row.length)
                .forEach(i ->
                    builders
                        .get(i)
                        .add(
                            row[i] instanceof Instant time
                                ? (asOf - Micros.of(time)) / Micros.SECOND
                                : row[i])));
    files.forEach(file -> directory.resolve(file.name()).delete());
    Map<String, Distribution> byName = new LinkedHashMap<>();
    IntStream.range(0, files.isEmpty() ? 0 : types.size())
        .forEach(i ->
            byName.put(aggregation.getSchema().features().get(i).name(), builders.get(i).build()));
    byName.remove(Alert.LAST_EVENT);
    return byName;
  }
}
