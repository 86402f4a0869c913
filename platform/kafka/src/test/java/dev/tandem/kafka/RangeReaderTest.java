package dev.tandem.kafka;

import static dev.tandem.kafka.SharedBroker.awaitBroker;
import static dev.tandem.kafka.SharedBroker.sendValues;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.storage.catalog.LogPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RangeReaderTest {
  @RegisterExtension static final SharedBroker BROKER = new SharedBroker();

  private static final String TOPIC = "gaps";

  /** Offsets: a=0, b=1, commit=2, aborted=3 and 4, abort=5, c=6, commit=7, aborted=8, abort=9. */
  @BeforeAll
  static void writeTransactions() throws Exception {
    BROKER.createTopic(TOPIC, 1);
    try (var producer = BROKER.createTransactionalProducer("writer")) {
      producer.beginTransaction();
      sendValues(producer, TOPIC, "a", "b");
      producer.commitTransaction();
      producer.beginTransaction();
      sendValues(producer, TOPIC, "aborted", "aborted");
      producer.abortTransaction();
      producer.beginTransaction();
      sendValues(producer, TOPIC, "c");
      producer.commitTransaction();
      producer.beginTransaction();
      sendValues(producer, TOPIC, "aborted");
      producer.abortTransaction();
    }
    awaitBroker()
        .until(() -> BROKER.getTopicAdmin().getLastStableOffsets(TOPIC).getOffset(0) == 10);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 10, a@0 b@1 c@6",
    "0, 1, a@0",
    "1, 6, b@1",
    "1, 7, b@1 c@6",
    "4, 8, c@6",
    "2, 6, ''",
    "7, 10, ''",
    "6, 6, ''",
    "10, 10, ''"
  })
  void returnsOnlyCommittedRecordsInRange(long startOffset, long endOffset, String expected) {
    try (var consumer = BROKER.getClientFactory().createConsumer()) {
      RangeReader reader =
          new RangeReader(consumer, new TopicPartition(TOPIC, 0), startOffset, endOffset);
      List<String> records = new ArrayList<>();
      reader.forEachRemaining(
          record -> records.add(new String(record.value(), UTF_8) + "@" + record.offset()));

      assertThat(String.join(" ", records)).isEqualTo(expected);
      assertThatThrownBy(reader::next).isInstanceOf(NoSuchElementException.class);
    }
  }

  @Test
  void failsInsteadOfSkippingDeletedRecords() throws Exception {
    BROKER.createTopic("trimmed", 1);
    try (var producer = BROKER.getClientFactory().createProducer();
        var consumer = BROKER.getClientFactory().createConsumer()) {
      sendValues(producer, "trimmed", "a", "b");
      BROKER.getTopicAdmin().deleteRecordsBefore("trimmed", new LogPosition("", List.of(1L)));

      assertThatThrownBy(new RangeReader(consumer, new TopicPartition("trimmed", 0), 0, 2)::hasNext)
          .isInstanceOf(OffsetOutOfRangeException.class);
    }
  }
}
