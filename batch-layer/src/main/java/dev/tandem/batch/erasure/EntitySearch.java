package dev.tandem.batch.erasure;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.lake.RawRow;
import dev.tandem.batch.lake.RawTable;
import dev.tandem.batch.lake.RawTablePurgeJob;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.storage.catalog.ErasureTombstones;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.TimeRange;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the records of one entity in raw tables and in topics.
 *
 * @param entity the entity's tombstone, which covers all event times
 * @param now the time of the erasure, in microseconds
 */
record EntitySearch(SerializablePlan plan, ErasureTombstones entity, long now)
    implements Serializable {
  /** A summary of the records that were found. */
  static final class Matches implements Serializable {
    long count;

    /** The event times after the time of the erasure. */
    List<TimeRange> futureTimes = new ArrayList<>();

    final Set<String> importedFiles = new TreeSet<>();

    /** By partition, the offset after the last match. */
    final Map<Integer, Long> endOffsets = new HashMap<>();

    private void add(RawRow row, long eventTime, long now) {
      count++;
      if (eventTime > now) {
        addFutureTimes(List.of(TimeRange.of(eventTime)));
      }
      if (row.isImported()) {
        importedFiles.add(row.origin());
      } else {
        endOffsets.merge(row.partition(), row.offset() + 1, Math::max);
      }
    }

    private Matches merge(Matches other) {
      count += other.count;
      addFutureTimes(other.futureTimes);
      importedFiles.addAll(other.importedFiles);
      other.endOffsets.forEach((partition, end) -> endOffsets.merge(partition, end, Math::max));
      return this;
    }

    private void addFutureTimes(List<TimeRange> times) {
      futureTimes.addAll(times);
      if (futureTimes.size() > 2 * ErasureTombstones.Tombstone.MAX_FUTURE_RANGES) {
        futureTimes =
            new ArrayList<>(
                TimeRange.coalesce(futureTimes, ErasureTombstones.Tombstone.MAX_FUTURE_RANGES));
      }
    }
  }

  EntitySearch(Plan plan, ErasureTombstones.Tombstone tombstone, long now) {
    this(SerializablePlan.of(plan), new ErasureTombstones(List.of(tombstone)), now);
  }

  /** Returns whether {@code source} declares the entity's columns. */
  boolean appliesTo(Source source) {
    return !entity.createFilter(source).isEmpty();
  }

  Matches searchRawTable(SparkRuntime sparkRuntime, RawTable raw) {
    String sourceName = raw.getSource().name();
    return collectMatches(
        sparkRuntime,
        raw.readAllRows()
            .transform(() -> {
              Function<RawRow, OptionalLong> timeIfErased =
                  RawTablePurgeJob.createErasedTimeFunction(
                      plan.getPlan().getSource(sourceName), entity);
              return createOperator((row, matches) ->
                  timeIfErased.apply(row).ifPresent(time -> matches.add(row, time, now)));
            }));
  }

  /** Searches {@code topic} from {@code start} to {@code end}, as each of the sources reads it. */
  Matches searchTopic(
      SparkRuntime sparkRuntime,
      KafkaClientFactory kafka,
      String topic,
      LogPosition start,
      LogPosition end,
      List<String> sourceNames) {
    PartitionedInput<ConsumerRecord<byte[], byte[]>> records =
        PartitionedInput.of(
            IntStream.range(0, end.offsets().size()).boxed().toList(),
            0,
            partition -> {
              long from = start.getOffset(partition);
              long to = end.getOffset(partition);
              return () ->
                  new RangeReader(
                      PartitionedInput.closeOnTaskCompletion(kafka.createConsumer()),
                      new TopicPartition(topic, partition),
                      from,
                      to);
            });
    return collectMatches(
        sparkRuntime,
        records.transform(() -> {
          List<SourceMatcher> readers =
              sourceNames.stream()
                  .map(plan.getPlan()::getSource)
                  .map(source ->
                      new SourceMatcher(
                          kafka.getRecordFormat(source).createReader(),
                          RawTablePurgeJob.createErasedTimeFunction(source, entity)))
                  .toList();
          return createOperator((record, matches) -> addIfMatching(record, readers, matches));
        }));
  }

  private record SourceMatcher(
      RecordFormat.Reader formatReader, Function<RawRow, OptionalLong> timeIfErased) {}

  private void addIfMatching(
      ConsumerRecord<byte[], byte[]> record, List<SourceMatcher> readers, Matches matches) {
    for (SourceMatcher reader : readers) {
      RawRow row = RawRow.fromKafka(0, record, reader.formatReader());
      OptionalLong time = reader.timeIfErased().apply(row);
      if (time.isPresent()) {
        matches.add(row, time.getAsLong(), now);
        return;
      }
    }
  }

  private static <T> PartitionOperator<T, Matches> createOperator(
      BiConsumer<T, Matches> accumulator) {
    Matches matches = new Matches();
    return new PartitionOperator<>() {
      @Override
      public void accept(T input, Consumer<Matches> out) {
        accumulator.accept(input, matches);
      }

      @Override
      public void finish(Consumer<Matches> out) {
        out.accept(matches);
      }
    };
  }

  private static Matches collectMatches(
      SparkRuntime sparkRuntime, PartitionedInput<Matches> perTask) {
    return perTask.toRdd(sparkRuntime.getContext()).fold(new Matches(), Matches::merge);
  }
}
