package dev.tandem.kafka.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Round trips of event batches through serialization, fragmentation and reassembly. */
class EventBatchTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void randomBatchesSurviveARoundTrip(long seed) {
    Random random = new Random(seed);
    EventBatchReader reader = new EventBatchReader();
    long offset = 0;
    for (int index = 0; index < 100; index++) {
      EventBatch expected = createBatch(random, index % 25 == 0 ? 2 << 20 : 0);
      List<EventBatch> decoded = new ArrayList<>();
      for (byte[] value : Fragment.split(random.nextLong(), expected.toBytes())) {
        assertThat(decoded).isEmpty();
        assertThat(value.length).isLessThanOrEqualTo(RecordSizes.MAX_VALUE_BYTES);
        reader.read(createRecord(offset++, value)).ifPresent(decoded::add);
      }
      assertThat(decoded).hasSize(1);
      assertSameBatch(decoded.getFirst(), expected);
    }
  }

  @ParameterizedTest
  @CsvSource({"-1, 1", "0, 1", "1, 2", "1000000, 3"})
  void splitsOnlyAValueAboveTheSizeLimit(int excessBytes, int expectedCount) {
    byte[] value = createBytes(new Random(4), RecordSizes.MAX_VALUE_BYTES + excessBytes);
    value[0] = 1;

    List<byte[]> values = Fragment.split(Long.MIN_VALUE, value);

    assertThat(values.size()).isEqualTo(expectedCount);
    if (expectedCount == 1) {
      assertThat(values.getFirst()).isSameAs(value);
      assertThat(Fragment.read(value)).isNull();
    } else {
      List<Fragment> fragments = values.stream().map(Fragment::read).toList();
      assertThat(fragments.stream().map(Fragment::writerId)).containsOnly(Long.MIN_VALUE);
      assertThat(Fragment.join(fragments.stream().map(Fragment::payload).toList()))
          .isEqualTo(value);
    }
  }

  @Test
  void readerSkipsAPartialBatchAndResumesAtTheFirstFragment() {
    EventBatch batch = createBatch(new Random(5), 1 << 20);
    List<byte[]> fragments = Fragment.split(0, batch.toBytes());
    assertThat(fragments.size()).isEqualTo(2);
    EventBatchReader reader = new EventBatchReader();

    assertThat(reader.read(createRecord(10, fragments.getLast()))).isEmpty();
    assertThat(reader.getResumeOffset(11)).isEqualTo(11);
    assertThat(reader.read(createRecord(12, fragments.getFirst()))).isEmpty();
    assertThat(reader.getResumeOffset(13)).isEqualTo(12);
    assertSameBatch(reader.read(createRecord(13, fragments.getLast())).orElseThrow(), batch);
    assertThat(reader.getResumeOffset(14)).isEqualTo(14);
  }

  @Test
  void rejectsALaterFormatVersion() {
    byte[] value = EventBatch.createHeartbeat(1).toBytes();
    value[0] = 99;

    assertThatThrownBy(() -> EventBatch.read(new ByteReader(value)))
        .isInstanceOfSatisfying(
            TandemException.class,
            e -> assertThat(e.getCode()).isEqualTo(ErrorCode.UNSUPPORTED_FORMAT_VERSION));
  }

  /** Times are unordered and can be negative, and offsets have gaps. */
  private static EventBatch createBatch(Random random, int firstKeyBytes) {
    List<EventBatch.Event> events = new ArrayList<>();
    long offset = random.nextLong(1L << 50);
    int eventCount = random.nextInt(firstKeyBytes == 0 ? 0 : 1, 20);
    for (int index = 0; index < eventCount; index++) {
      byte[] key = createBytes(random, random.nextInt(50) + (index == 0 ? firstKeyBytes : 0));
      byte[] inputs = createBytes(random, random.nextInt(50));
      offset += random.nextInt(1, 1_000);
      events.add(
          new EventBatch.Event(
              offset,
              createBytes(random, random.nextInt(3) * 8),
              random.nextLong(-1L << 57, 1L << 57),
              new ByteWriter().writeBytes(key).writeBytes(inputs).takeBytes()));
    }
    EventBatch.Counts counts =
        new EventBatch.Counts(
            random.nextInt(999),
            random.nextInt(999),
            random.nextInt(999),
            random.nextInt(999),
            random.nextInt(999));
    return new EventBatch(
        random.nextInt(999),
        random.nextInt(99),
        random.nextInt(999),
        random.nextInt(999),
        offset + 1,
        counts,
        events);
  }

  private static byte[] createBytes(Random random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  private static ConsumerRecord<byte[], byte[]> createRecord(long offset, byte[] value) {
    return new ConsumerRecord<>("speed", 0, offset, null, value);
  }

  private static void assertSameBatch(EventBatch actual, EventBatch expected) {
    assertThat(actual)
        .usingRecursiveComparison()
        .withEqualsForType(Arrays::equals, byte[].class)
        .isEqualTo(expected);
  }
}
