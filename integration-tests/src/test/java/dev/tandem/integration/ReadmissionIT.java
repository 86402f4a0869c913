package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.CommandResult;
import dev.tandem.cli.TestProject;
import dev.tandem.cli.TestTopics;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.avro.FakeSchemaRegistry;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Records that could not be decoded when they were archived. */
class ReadmissionIT {
  private static final String DEFINITION =
      """
      name: NAME
      sources:
        s: {format: avro, time: ts, arrival: ts, columns: {who: string, x: long, ts: timestamp(s)}}
      views: {v: {source: s, key: [who], features: {total: {agg: sum(x), window: lifetime}}}}
      """;
  private static final String SCHEMA =
      """
      {"type": "record", "name": "P", "fields": [{"name": "who", "type": "string"},
        {"name": "x", "type": "long"}, {"name": "ts", "type": "long"}]}\
      """;
  private static final long EVENT_SECONDS = 1_735_689_600;

  private static EmbeddedKafka broker;
  private static TestTopics topics;

  @TempDir Path directory;

  @BeforeAll
  static void startBroker(@TempDir Path brokerDirectory) {
    broker = EmbeddedKafka.start(brokerDirectory);
    topics = new TestTopics(new KafkaClientFactory(broker.getAddress()));
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @Test
  void fullBatchCountsRecordOnceRegistryHasItsSchema() throws Exception {
    try (FakeSchemaRegistry registry = new FakeSchemaRegistry()) {
      TestProject project = createProject("readmit", registry);
      registry.registerSchema(SCHEMA);
      byte[] undecodable = encodeRecord(2, "ann", 10);
      ProducerRecord<byte[], byte[]> withMetadata =
          new ProducerRecord<>("readmit.s", 0, 1_234L, "k1".getBytes(UTF_8), undecodable);
      withMetadata.headers().add("trace", new byte[] {1, 2}).add("trace", null);
      topics.produce(
          List.of(
              withMetadata,
              new ProducerRecord<>("readmit.s", 0, "k2".getBytes(UTF_8), encodeRecord(1, "ann", 1)),
              new ProducerRecord<>("readmit.s", 0, null, encodeRecord(3, "ann", 100))));

      assertCounts(project.runAsJson("batch"), 1, 2);
      List<Row> rows = project.readRawTable("s");
      assertThat(rows.getFirst().<byte[]>getAs("value")).isEqualTo(undecodable);
      assertThat(rows.getFirst().<Long>getAs("timestamp")).isEqualTo(1_234_000);
      assertThat(rows.getFirst().<String>getAs("headers"))
          .isEqualTo("[{\"key\":\"trace\",\"value\":\"AQI=\"},{\"key\":\"trace\",\"value\":null}]");
      assertThat(rows)
          .extracting(row -> row.<byte[]>getAs("key"))
          .containsExactly("k1".getBytes(UTF_8), "k2".getBytes(UTF_8), null);
      assertThat(project.run("quarantine")).contains("no Avro schema 2", "batch --full");

      registry.registerSchema(SCHEMA);
      assertCounts(project.runAsJson("batch", "--full"), 2, 1);
      assertCounts(project.runAsJson("batch", "--full"), 2, 1);
      assertThat(project.getTrainingValues("total", "2025-02-01", "who", "ann"))
          .containsExactly(11L);

      registry.unavailable = true;
      assertThat(CommandResult.run(directory, "batch", "--full").err()).contains("schema registry");
    }
  }

  @Test
  void runningLayersQuarantineUnusableSchemaAndServeItsRecordsAfterReadmission() throws Exception {
    try (FakeSchemaRegistry registry = new FakeSchemaRegistry()) {
      TestProject project = createProject("running", registry);
      int unparseable = registry.registerSchema("{\"type\": \"record\"}");
      int lenient =
          registry.registerSchema(SCHEMA.replace("\"string\"", "\"string\", \"default\": null"));
      topics.produce(
          List.of(
              new ProducerRecord<>("running.s", encodeRecord(unparseable, "ann", 10)),
              new ProducerRecord<>("running.s", encodeRecord(lenient, "ann", 1))));

      try (ChildProcess up = ChildProcess.startUp(directory)) {
        assertThat(project.runAsJson("get", "v", "ann").at("/values/total").asLong()).isEqualTo(1);
        assertCounts(project.runAsJson("batch"), 1, 1);

        registry.schemas.set(unparseable - 1, Map.of("schema", SCHEMA));
        project.run("batch", "--full");
        assertThat(project.runAsJson("get", "v", "ann").at("/values/total").asLong()).isEqualTo(11);
        await()
            .atMost(ChildProcess.TIMEOUT)
            .until(() ->
                TandemClient.require(new Workspace(directory, "test", Map.of()))
                        .getJson("/v1/status")
                        .at("/last_switch/to")
                        .asLong()
                    == 2);
        project.run("parity", "--served");
        assertThat(up.stop()).isZero();
        assertThat(up.readOutput()).doesNotContain("ALARM");
      }
    }
  }

  @Test
  void forgetErasesUndecodableRecordsByValueKeyAndHeader() throws Exception {
    try (FakeSchemaRegistry registry = new FakeSchemaRegistry()) {
      TestProject project = createProject("erase", registry);
      byte[] secret = "ann-secret".getBytes(UTF_8);
      ProducerRecord<byte[], byte[]> byHeader =
          new ProducerRecord<>("erase.s", encodeRecord(9, "", 4));
      byHeader.headers().add("Who", secret);
      topics.produce(
          List.of(
              // 50 is encoded as the letter d, so no separator follows the string.
              new ProducerRecord<>("erase.s", encodeRecord(1, "ann-secret", 50)),
              new ProducerRecord<>("erase.s", secret, encodeRecord(9, "", 2)),
              new ProducerRecord<>("erase.s", secret, null),
              byHeader,
              new ProducerRecord<>("erase.s", encodeRecord(1, "ann-secret-2", 8))));
      project.run("batch");

      assertThat(project.runAsJson("forget", "v", "ann-secret").at("/erased/s").asLong())
          .isEqualTo(4);

      registry.registerSchema(SCHEMA);
      assertCounts(project.runAsJson("batch", "--full"), 1, 0);
      assertThat(
              project.getTrainingValues("total", "2025-02-01", "who", "ann-secret", "ann-secret-2"))
          .containsExactly(0L, 8L);
    }
  }

  @Test
  void forgetOnlyReportsHeaderThatIsNotNamedAfterErasedColumn() throws Exception {
    try (FakeSchemaRegistry registry = new FakeSchemaRegistry()) {
      TestProject project = createProject("header", registry);
      ProducerRecord<byte[], byte[]> record =
          new ProducerRecord<>("header.s", encodeRecord(1, "bo", 4));
      record.headers().add("version", "1".getBytes(UTF_8));
      topics.produce(List.of(record));
      project.run("batch");

      JsonNode result = project.runAsJson("forget", "v", "1");
      assertThat(result.at("/erased/s").asLong()).isZero();
      assertThat(result.toString()).contains("record_header", "s.version");

      registry.registerSchema(SCHEMA);
      assertCounts(project.runAsJson("batch", "--full"), 1, 0);
    }
  }

  @Test
  void readmissionDeletesFileThatHeldErasedRecord() throws Exception {
    try (FakeSchemaRegistry registry = new FakeSchemaRegistry()) {
      TestProject project = createProject("vacuum", registry);
      // The search of undecodable values finds strings of up to 256 bytes.
      String longKey = "a".repeat(300);
      topics.produce(
          List.of(
              new ProducerRecord<>("vacuum.s", encodeRecord(1, longKey, 1)),
              new ProducerRecord<>("vacuum.s", encodeRecord(1, "bo", 2))));
      project.run("batch");
      assertThat(project.runAsJson("forget", "v", longKey).at("/erased/s").asLong()).isZero();
      List<Location> originalFiles =
          new Workspace(directory, "test", Map.of())
              .openProject().lake().root().resolve("raw").resolve("s").list().stream()
                  .filter(file -> file.getName().endsWith(".parquet"))
                  .toList();

      registry.registerSchema(SCHEMA);
      assertCounts(project.runAsJson("batch", "--full"), 1, 0);
      assertThat(originalFiles).isNotEmpty().noneMatch(Location::exists);
    }
  }

  private TestProject createProject(String name, FakeSchemaRegistry registry) throws IOException {
    TestProject project =
        TestProject.create(
            directory,
            DEFINITION.replace("NAME", name),
            "registry = " + registry.getAddress(),
            "registry.user = tandem",
            "registry.password = registry-secret",
            "kafka = " + broker.getAddress());
    topics.createTopic(name + ".s", Map.of());
    return project;
  }

  private static void assertCounts(JsonNode batch, long counted, long quarantined) {
    assertThat(batch.at("/sources/s/counted").asLong()).as("counted").isEqualTo(counted);
    assertThat(batch.at("/sources/s/quarantined").asLong())
        .as("quarantined")
        .isEqualTo(quarantined);
  }

  private static byte[] encodeRecord(int schemaId, String who, long x) throws IOException {
    return FakeSchemaRegistry.encodeRecord(
        schemaId, new Schema.Parser().parse(SCHEMA), who, x, EVENT_SECONDS);
  }
}
