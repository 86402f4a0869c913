package dev.tandem.speed;

import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.ErasureTombstones;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.AutoOffsetReset;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.WallclockTimestampExtractor;
import org.apache.kafka.streams.state.Stores;

/**
 * Builds the Kafka Streams topology of a plan. A source record's Kafka key and timestamp are
 * ignored.
 *
 * <pre>
 * source topics -> DecodeProcessor -> repartition by id -> DeduplicationProcessor -> speed topic
 *                        |
 *                        +-> quarantine topic
 * </pre>
 */
final class SpeedTopology {
  private SpeedTopology() {}

  /**
   * Returns the topology. It does not connect to Kafka.
   *
   * @param partitionCount the partition count of the speed topic
   * @param logStartOffsets returns the log start offset of a source partition
   * @param retentionBoundary returns the current retention boundary
   * @param blockingCheckListener receives each blocking check that a record fails
   */
  @SuppressWarnings("removal") // A partitioner's one abstract method is deprecated.
  static Topology build(
      Project project,
      KafkaClientFactory kafka,
      int partitionCount,
      ToLongFunction<TopicPartition> logStartOffsets,
      OffsetResets resets,
      Supplier<RetentionBoundary> retentionBoundary,
      DeduplicationProcessor.PruneListener pruneListener,
      BiConsumer<Source, RowCheck> blockingCheckListener) {
    Plan plan = project.plan();

    ErasureTombstones erasures = project.lake().readTombstones();
    Serde<byte[]> byteSerde = Serdes.ByteArray();
    StreamPartitioner<Integer, byte[]> keyPartitioner =
        (_, partition, _, _) -> Optional.of(Set.of(partition));

    StreamsBuilder builder =
        new StreamsBuilder()
            .addStateStore(new PreCommitHookStore.Builder(DecodeProcessor.HOOK_STORE_NAME))
            .addStateStore(new PreCommitHookStore.Builder(DeduplicationProcessor.HOOK_STORE_NAME))
            .addStateStore(
                Stores.keyValueStoreBuilder(
                    Stores.persistentKeyValueStore(DeduplicationProcessor.ID_STORE_NAME),
                    Serdes.Long(),
                    byteSerde));
    KStream<Integer, byte[]> decoded =
        builder.stream(
                plan.sources().stream().map(Source::topic).distinct().toList(),
                Consumed.with(byteSerde, byteSerde)
                    .withTimestampExtractor(new WallclockTimestampExtractor())
                    // With an explicit policy the consumer throws and Streams resets; see
                    // OffsetResets.
                    .withOffsetResetPolicy(AutoOffsetReset.earliest()))
            .process(
                () ->
                    new DecodeProcessor(
                        plan,
                        erasures,
                        partitionCount,
                        kafka,
                        logStartOffsets,
                        resets,
                        retentionBoundary,
                        blockingCheckListener),
                DecodeProcessor.HOOK_STORE_NAME);
    decoded
        .filter((key, _) -> key == DecodeProcessor.QUARANTINE_KEY)
        .selectKey((_, _) -> plan.name())
        .to(project.getQuarantineTopic(), Produced.with(Serdes.String(), byteSerde));
    decoded
        .filter((key, _) -> key != DecodeProcessor.QUARANTINE_KEY)
        .repartition(
            Repartitioned.with(Serdes.Integer(), byteSerde)
                .withName("by-id")
                .withNumberOfPartitions(partitionCount)
                .withStreamPartitioner(keyPartitioner))
        .process(
            () -> new DeduplicationProcessor(retentionBoundary, pruneListener),
            DeduplicationProcessor.ID_STORE_NAME,
            DeduplicationProcessor.HOOK_STORE_NAME)
        .to(project.getSpeedName(), Produced.with(Serdes.Integer(), byteSerde, keyPartitioner));
    return builder.build();
  }
}
