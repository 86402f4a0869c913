package dev.tandem.kafka.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.record.SourceRecord;
import dev.tandem.kafka.KafkaClientFactory;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Schemas that a registry holds although Avro's default parser rejects them. */
class RegistrySchemasTest {
  private static final Source SOURCE =
      DefinitionCompiler.compile(
              """
              name: t
              sources: {s: {format: avro, time: ts, columns: {card: string, ts: timestamp}}}
              views: {v: {source: s, key: [card], features: {uses: {agg: count(*), window: lifetime}}}}
              """)
          .getSource("s");
  private static final String CARD_SCHEMA =
      """
      {"type": "record", "name": "Card", "fields": [{"name": "number", "type": "string"}]}\
      """;
  private static final String REFERRING_SCHEMA =
      """
      {"type": "record", "name": "P", "fields": [{"name": "card", "type": "Card"}]}\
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

  @ParameterizedTest
  @ValueSource(
      strings = {
        """
        {"type": "record", "name": "P", "fields": [{"name": "card", "type": "string", "default": null}]}\
        """,
        """
        {"type": "record", "name": "P", "namespace": "shop-eu.public", "fields": [{"name": "card", "type": "string"}]}\
        """,
        """
        {"type": "record", "name": "card-payments", "fields": [{"name": "card", "type": "string"}, {"name": "2-x", "type": "null", "default": null}]}\
        """
      })
  void readsAndWritesSchemaWithInvalidDefaultOrName(String schema) {
    byte[] record = frameString(server.registerSchema(schema));

    assertThat(decode(record)).startsWith("{\"card\":\"c1\"");
    assertThat(
            kafka
                .getRecordFormat(SOURCE)
                .createWriter()
                .fromJson("{\"card\": \"c1\"}".getBytes(UTF_8)))
        .isEqualTo(record);
    assertThatThrownBy(
            () -> kafka.getRecordFormat(SOURCE).createWriter().fromJson("{}".getBytes(UTF_8)))
        .isInstanceOf(InvalidValueException.class)
        .hasMessageStartingWith("card is missing");
  }

  @Test
  void resolvesSoftDeletedReference() {
    int version = server.registerSchema(CARD_SCHEMA);
    server.softDeletedVersions.add(version);

    assertThat(decode(frameString(addReferringSchema(version))))
        .isEqualTo("{\"card\":{\"number\":\"c1\"}}");
  }

  @Test
  void unusableSchemaRejectsOnlyItsOwnRecords() {
    int missingReference = addReferringSchema(99);
    int unparseable = server.registerSchema("{\"type\": \"record\"}");

    assertThatThrownBy(() -> decode(frameString(missingReference)))
        .isInstanceOf(InvalidValueException.class)
        .hasMessageContaining("version 99 of subject card");
    assertThatThrownBy(() -> decode(frameString(unparseable)))
        .isInstanceOf(InvalidValueException.class)
        .hasMessageContaining("schema " + unparseable);
    assertThatThrownBy(() -> kafka.getRecordFormat(SOURCE).createWriter())
        .isInstanceOf(TandemException.class)
        .hasMessageContaining("t.s-value");
    assertThat(decode(frameString(server.registerSchema(CARD_SCHEMA))))
        .isEqualTo("{\"number\":\"c1\"}");
  }

  private int addReferringSchema(int version) {
    return server.registerSchema(
        REFERRING_SCHEMA, Map.of("name", "Card", "subject", "card", "version", version));
  }

  private String decode(byte[] record) {
    return new String(
        kafka.getRecordFormat(SOURCE).createReader().toJson(SourceRecord.ofValue(record)), UTF_8);
  }

  /** Returns a framed record whose only content is the string "c1". */
  private static byte[] frameString(int schemaId) {
    return new byte[] {0, 0, 0, 0, (byte) schemaId, 4, 'c', '1'};
  }
}
