package dev.tandem.kafka.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.SourceRecord;
import dev.tandem.kafka.KafkaClientFactory;
import java.io.IOException;
import java.time.Instant;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;

/** Avro fields whose names differ from the source's columns in case or separators. */
class AvroFieldNameTest {
  private static final Source SOURCE =
      DefinitionCompiler.compile(
              """
              name: t
              sources:
                s: {format: avro, time: event_time, columns: {user_id: string, event_time: timestamp(ms)}}
              views: {v: {source: s, key: [user_id], features: {n: {agg: count(*), window: lifetime}}}}
              """)
          .getSource("s");
  private static final Schema SCHEMA =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "E", "fields": [{"name": "userId", "type": "string"},
               {"name": "eventTime", "type": {"type": "long", "logicalType": "timestamp-micros"}}]}
              """);

  @Test
  void readsAndWritesASchemaWhoseNamesMatchInexactly() throws IOException {
    try (FakeSchemaRegistry server = new FakeSchemaRegistry()) {
      KafkaClientFactory kafka = server.createClientFactory();
      byte[] record =
          FakeSchemaRegistry.encodeRecord(
              server.registerSchema(SCHEMA.toString()), SCHEMA, "u1", 2_000_000L);

      DecodeResult result =
          new RecordDecoder(SOURCE)
              .decode(
                  kafka
                      .getRecordFormat(SOURCE)
                      .createReader()
                      .toJson(SourceRecord.ofValue(record)));
      assertThat(result.rejection()).isNull();
      assertThat(((DecodeResult.Parsed) result).row())
          .containsExactly("u1", Instant.ofEpochSecond(2));

      assertThat(
              kafka
                  .getRecordFormat(SOURCE)
                  .createWriter()
                  .fromJson("{\"user_id\": \"u1\", \"event_time\": 2000}".getBytes(UTF_8)))
          .isEqualTo(record);
      assertThatThrownBy(() ->
              kafka
                  .getRecordFormat(SOURCE)
                  .createWriter()
                  .fromJson("{\"user_id\": 1, \"USER_ID\": 2}".getBytes(UTF_8)))
          .hasMessageContaining("it has both 'user_id' and 'USER_ID'");
    }
  }
}
