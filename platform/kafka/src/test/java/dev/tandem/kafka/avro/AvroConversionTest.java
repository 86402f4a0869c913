package dev.tandem.kafka.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.formats.record.SourceRecord;
import dev.tandem.kafka.KafkaClientFactory;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Conversion of registry-framed Avro records to and from a source's rows. */
class AvroConversionTest {
  private static final Source SOURCE =
      DefinitionCompiler.compile(
              """
              name: t
              timezone: Europe/Berlin
              sources:
                s: {format: avro, time: ts, columns: {card: string, amount: "decimal(9,2)", n: long, ts: timestamp(ms), day: timestamp}}
              views: {v: {source: s, key: [card], features: {uses: {agg: count(*), window: lifetime}}}}
              """)
          .getSource("s");
  private static final String FIRST_SCHEMA =
      """
      {"type": "record", "name": "P", "fields": [{"name": "card", "type": "string"}, {"name": "n", "type": "int"},
       {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-micros"}}]}\
      """;
  private static final String KIND_SCHEMA =
      "{\"type\": \"enum\", \"name\": \"Kind\", \"symbols\": [\"A\", \"B\"]}";
  private static final String SECOND_SCHEMA =
      """
      {"type": "record", "name": "P", "fields": [{"name": "pan", "aliases": ["card"], "type": "string"},
       {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}},
       {"name": "amount", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}], "default": null},
       {"name": "day", "type": {"type": "int", "logicalType": "date"}}, {"name": "kind", "type": %s},
       {"name": "tags", "type": {"type": "map", "values": {"type": "array", "items": "float"}}}]}\
      """;

  private FakeSchemaRegistry server;
  private KafkaClientFactory kafka;

  @BeforeEach
  void startServer() throws IOException {
    server = new FakeSchemaRegistry();
    kafka = server.createClientFactory();
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  @Test
  void recordsOfAnEvolvingSchemaReadAsOneSource() throws IOException {
    byte[] oldRecord =
        FakeSchemaRegistry.encodeRecord(
            server.registerSchema(FIRST_SCHEMA),
            new Schema.Parser().parse(FIRST_SCHEMA),
            "c1",
            7,
            1_500L);
    byte[] evolvedRecord = createEvolvedRecord();

    assertThat(decodeRow(oldRecord))
        .containsExactly("c1", null, 7L, Instant.ofEpochSecond(0, 1_500_000), null);
    assertThat(decodeRow(evolvedRecord))
        .containsExactly(
            "c2",
            new BigDecimal("2.58"),
            null,
            Instant.ofEpochSecond(2),
            Instant.parse("1970-01-01T23:00:00Z"));
    byte[] json =
        kafka.getRecordFormat(SOURCE).createReader().toJson(SourceRecord.ofValue(evolvedRecord));
    assertThat(new String(json, UTF_8)).contains("\"kind\":\"B\",\"tags\":{\"t\":[0.1,2.0]}");
    assertThat(kafka.getRecordFormat(SOURCE).createWriter().fromJson(json))
        .isEqualTo(evolvedRecord);
  }

  @Test
  void aCorruptRecordIsRejectedButAnUnavailableRegistryThrows() throws IOException {
    byte[] validRecord = createEvolvedRecord();
    RecordFormat.Reader reader = kafka.getRecordFormat(SOURCE).createReader();
    for (int length = 5; length < validRecord.length; length++) {
      assertThat(getRejection(reader, Arrays.copyOf(validRecord, length)))
          .contains("cannot be read as Avro");
    }
    Random random = new Random(3);
    for (int i = 0; i < 20_000; i++) {
      byte[] damaged = validRecord.clone();
      random
          .ints(3, 5, validRecord.length)
          .forEach(index -> damaged[index] = (byte) random.nextInt());
      assertThat(String.valueOf(getRejection(reader, damaged))).doesNotContain("not valid JSON");
    }
    assertThat(getRejection(reader, new byte[] {0, 0, 0, 0, 99, 1}))
        .contains("the registry has no Avro schema 99");

    server.unavailable = true;
    assertThatThrownBy(() ->
            kafka.getRecordFormat(SOURCE).createReader().toJson(SourceRecord.ofValue(validRecord)))
        .isInstanceOf(SchemaRegistryClient.UnavailableException.class)
        .hasMessageNotContaining("secret");
    assertThatThrownBy(() ->
            new KafkaClientFactory("unused")
                .getRecordFormat(SOURCE)
                .createReader()
                .toJson(SourceRecord.ofValue(validRecord)))
        .hasMessageContaining("Set 'registry'");
  }

  @Test
  void aTopicWithNoSchemaGetsTheSourceSchemaAndRejectsOtherFields() {
    RecordFormat.Writer writer = kafka.getRecordFormat(SOURCE).createWriter();

    assertThat(
            decodeRow(
                writer.fromJson(
                    "{\"card\": \"NA\", \"amount\": \"1.5\", \"n\": \"NA\", \"ts\": 2000}"
                        .getBytes(UTF_8))))
        .containsExactly("NA", new BigDecimal("1.50"), null, Instant.ofEpochSecond(2), null);
    assertThatThrownBy(() -> writer.fromJson("{\"n\": \"many\"}".getBytes(UTF_8)))
        .hasMessageContaining("n: 'many'");
    assertThatThrownBy(() -> writer.fromJson("{\"note\": 1}".getBytes(UTF_8)))
        .hasMessageContaining("no place for note");
  }

  private byte[] createEvolvedRecord() throws IOException {
    int id =
        server.registerSchema(
            SECOND_SCHEMA.formatted("\"Kind\""),
            Map.of(
                "name", "Kind", "subject", "kind", "version", server.registerSchema(KIND_SCHEMA)));
    Schema schema = new Schema.Parser().parse(SECOND_SCHEMA.formatted(KIND_SCHEMA));
    return FakeSchemaRegistry.encodeRecord(
        id,
        schema,
        "c2",
        2_000L,
        ByteBuffer.wrap(new byte[] {1, 2}),
        1,
        new GenericData.EnumSymbol(schema.getField("kind").schema(), "B"),
        Map.of("t", List.of(0.1f, 2f)));
  }

  private static String getRejection(RecordFormat.Reader reader, byte[] record) {
    try {
      return new RecordDecoder(SOURCE)
          .decode(reader.toJson(SourceRecord.ofValue(record)))
          .rejection();
    } catch (InvalidValueException e) {
      return e.getReason();
    }
  }

  private Object[] decodeRow(byte[] record) {
    DecodeResult result =
        new RecordDecoder(SOURCE)
            .decode(
                kafka.getRecordFormat(SOURCE).createReader().toJson(SourceRecord.ofValue(record)));
    assertThat(result.rejection()).isNull();
    return ((DecodeResult.Parsed) result).row();
  }
}
