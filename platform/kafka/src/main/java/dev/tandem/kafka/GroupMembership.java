package dev.tandem.kafka;

import dev.tandem.features.concurrent.Polling;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this process in a consumer group, on a background thread, without consuming records. Other
 * processes can count the members, and the member that is assigned partition 0 is the elected
 * leader. Thread-safe.
 */
public final class GroupMembership implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(GroupMembership.class);

  private final Supplier<KafkaConsumer<byte[], byte[]>> consumerFactory;
  private final Thread thread;
  private volatile KafkaConsumer<byte[], byte[]> consumer;
  private volatile boolean isClosing;
  private volatile boolean leader;

  /** Starts to join {@code group}, subscribed to {@code topic}, and returns without waiting. */
  public GroupMembership(KafkaClientFactory kafka, String group, String topic) {
    consumerFactory = () -> subscribe(kafka.createConsumer(group), topic);
    consumer = consumerFactory.get();
    thread = Thread.ofPlatform().name("presence").daemon().start(this::run);
  }

  private KafkaConsumer<byte[], byte[]> subscribe(
      KafkaConsumer<byte[], byte[]> member, String topic) {
    member.subscribe(
        List.of(topic),
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            member.pause(partitions);
            leader = member.assignment().contains(new TopicPartition(topic, 0));
          }

          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

          @Override
          public void onPartitionsLost(Collection<TopicPartition> partitions) {
            leader = false;
          }
        });
    return member;
  }

  /**
   * Returns whether this member is the leader. During a rebalance two members can both return true,
   * so a leader must fence the other when it writes.
   */
  public boolean isLeader() {
    return leader;
  }

  /** Leaves the group, and waits for the background thread to end. */
  @Override
  public void close() {
    isClosing = true;
    consumer.wakeup();
    Polling.join(thread);
  }

  private void run() {
    try {
      pollUntilClosed();
    } finally {
      // This also runs after an Error. Otherwise the consumer's heartbeat thread would keep this
      // process in the group.
      leaveGroup();
    }
  }

  private void leaveGroup() {
    leader = false;
    consumer.close(CloseOptions.timeout(Duration.ofSeconds(2)));
  }

  private void pollUntilClosed() {
    ClockStepDetector clock = new ClockStepDetector();
    boolean needsNewConsumer = false;
    while (!isClosing) {
      try {
        needsNewConsumer |= clock.pollBackwardStep();
        if (needsNewConsumer) {
          leaveGroup();
          consumer = consumerFactory.get();
          needsNewConsumer = false;
        }
        consumer.poll(Duration.ofSeconds(1));
      } catch (WakeupException _) {
        return;
      } catch (RuntimeException e) {
        LOG.warn("Cannot stay in the consumer group", e);
        Polling.sleep(Duration.ofSeconds(1));
      }
    }
  }
}
