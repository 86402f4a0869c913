package dev.tandem.kafka.wire;

import dev.tandem.features.codec.ByteReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Decodes the committed records of one partition of the speed topic, in order, and joins {@link
 * Fragment}s. A partition has one writer, so the fragments of an event batch are adjacent. Not
 * thread-safe.
 */
public final class EventBatchReader {
  private final List<byte[]> payloads = new ArrayList<>();
  private long firstFragmentOffset;

  /**
   * Returns the event batch that {@code record} completes, if any. An event batch that began before
   * the first record read is skipped: only a batch view's position can lie inside one, and that
   * batch view covers its events.
   */
  public Optional<EventBatch> read(ConsumerRecord<byte[], byte[]> record) {
    Fragment fragment = Fragment.read(record.value());
    if (fragment == null) {
      return Optional.of(EventBatch.read(new ByteReader(record.value())));
    }
    if (fragment.index() != payloads.size()) {
      return Optional.empty();
    }
    if (fragment.index() == 0) {
      firstFragmentOffset = record.offset();
    }
    payloads.add(fragment.payload());
    if (!fragment.isLast()) {
      return Optional.empty();
    }
    byte[] joined = Fragment.join(payloads);
    payloads.clear();
    return Optional.of(EventBatch.read(new ByteReader(joined)));
  }

  /**
   * Returns the offset from which a new reader misses no event batch: that of an incomplete batch's
   * first fragment, or else {@code nextOffset}.
   */
  public long getResumeOffset(long nextOffset) {
    return payloads.isEmpty() ? nextOffset : firstFragmentOffset;
  }
}
