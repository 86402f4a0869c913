package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.CommandResult;
import dev.tandem.kafka.avro.FakeSchemaRegistry;
import dev.tandem.storage.Settings;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the archive on external services: Kafka with SASL and TLS, Avro, HDFS, a Spark master and
 * worker, Redis, and two instances of each layer. Its results must equal those of a local run of
 * the same definition.
 */
class ClusterIT {
  private static final String AT = "2026-06-03T12:02:00Z";
  private static final List<String> SECRETS =
      List.of("kafka-secret", "redis-secret", "registry-secret", "token-secret-0123456789");

  @TempDir Path directory;
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private UnpackedArchive archive;
  private Path project;
  private Path sparkHome;
  private String master;

  @AfterEach
  void closeResources() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
  }

  @Test
  void aClusterGivesTheSameResultsAsALocalRun() throws Exception {
    archive = UnpackedArchive.unpack(directory);
    project = LocalFiles.createDirectories(directory.resolve("project"));
    Path files = CommandResult.copyExample("card-fraud", project);
    Path definition = project.resolve("tandem.yaml");
    Files.writeString(
        definition,
        Files.readString(definition).replace("    time: ts", "    format: avro\n    time: ts"));
    Path localProject = LocalFiles.createDirectories(directory.resolve("local"));
    Files.copy(definition, localProject.resolve("tandem.yaml"));
    CommandResult.runSuccessfully(localProject, "import", files.resolve("payments.csv"));
    CommandResult.runSuccessfully(
        localProject,
        "training-set",
        files.resolve("rows.csv"),
        "--out",
        localProject.resolve("set.jsonl"));

    // HDFS registers its own SASL PLAIN provider, and the broker uses whichever is registered
    // first.
    org.apache.kafka.common.security.plain.internals.PlainSaslServerProvider.initialize();
    HdfsCluster hdfs = closeAfterTest(HdfsCluster.start(directory.resolve("hdfs")));
    Files.writeString(project.resolve(Settings.FILE_NAME), startServicesAndFormatSettings(hdfs));
    startSpark();
    List<ChildProcess> layers = new ArrayList<>();
    List<String> servers = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      int port = ChildProcess.findFreePort();
      servers.add("https://127.0.0.1:" + port);
      layers.add(closeAfterTest(archive.startCommand(project, Map.of(), "speed")));
      layers.add(
          closeAfterTest(
              archive.startCommand(project, Map.of(), "serve", "--port", String.valueOf(port))));
    }
    for (ChildProcess layer : layers) {
      layer.awaitOutput(ChildProcess.READY_MESSAGE);
      assertThat(
              ChildProcess.startProgram(
                      directory,
                      Map.of(),
                      List.of(
                          System.getProperty("java.home") + "/bin/jcmd",
                          String.valueOf(layer.process().pid()),
                          "VM.system_properties"))
                  .awaitSuccess())
          .contains("kafka-clients")
          .doesNotContain("org.apache.spark", "io.delta");
    }

    CommandResult.runSuccessfully(project, "send", "--wait", files.resolve("payments.csv"));
    awaitValues(servers, "{\"uses_1d\":3,\"avg_amount_30d\":null}");
    assertThat(submitJob("batch", "--as-of", AT)).contains("being served");
    awaitValues(servers, "{\"uses_1d\":3,\"avg_amount_30d\":50.0}");
    assertThat(CommandResult.runSuccessfully(project, "status"))
        .contains("is ready, with batch view 1");

    hdfs.getLocation("rows.csv").replace(out -> Files.copy(files.resolve("rows.csv"), out));
    submitJob(
        "training-set",
        hdfs.getUri("rows.csv"),
        "--features",
        "uses_5m",
        "--out",
        hdfs.getUri("first.delta"));
    archive
        .startCommand(
            project,
            Map.of(
                "TANDEM_SPARK_MASTER",
                master,
                "TANDEM_SPARK_DRIVER_HOST",
                "127.0.0.1",
                "TANDEM_SPARK_UI_ENABLED",
                "false",
                "SPARK_LOCAL_IP",
                "127.0.0.1"),
            "training-set",
            hdfs.getUri("rows.csv"),
            "--out",
            hdfs.getUri("set.jsonl"))
        .awaitSuccess();
    try (InputStream set = hdfs.getLocation("set.jsonl").openStream()) {
      assertThat(new String(set.readAllBytes(), UTF_8))
          .isEqualTo(Files.readString(localProject.resolve("set.jsonl")));
    }
    CommandResult.runSuccessfully(
        localProject,
        "training-set",
        hdfs.getUri("first.delta"),
        "--features",
        "uses_1d",
        "--out",
        localProject.resolve("second.csv"));
    assertThat(Files.readString(localProject.resolve("second.csv")))
        .contains("uses_5m,uses_1d")
        .hasLineCount(4);
    assertThat(LocalFiles.list(directory.resolve("worker")))
        .as("applications that the worker ran")
        .hasSize(3);
    assertThat(hdfs.getLocation("lake/scratch").list()).isEmpty();

    assertThat(layers.getFirst().stop()).isZero();
    CommandResult.runSuccessfully(
        project,
        "send",
        "--wait",
        Files.writeString(
            directory.resolve("more.jsonl"),
            "{\"card\": \"c1\", \"amount\": 1, \"ts\": \"2026-06-03T11:00:00Z\"}"));
    awaitValues(servers, "{\"uses_1d\":4,\"avg_amount_30d\":50.0}");
    assertThat(
            CommandResult.runWithEnvironment(
                    Map.of("TANDEM_SERVER_TOKEN", "wrong"), project, "status")
                .err())
        .contains("needs a token");
    assertThat(
            CommandResult.runWithEnvironment(
                    Map.of(
                        "TANDEM_KAFKA_SASL_JAAS_CONFIG",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required"
                            + " kafka-secret;"),
                    project,
                    "send",
                    directory.resolve("more.jsonl"))
                .err())
        .contains("kafka.sasl.jaas.config")
        .doesNotContain("kafka-secret");
    for (ChildProcess layer : layers) {
      assertThat(layer.stop()).isZero();
    }

    try (Stream<Path> written = Files.walk(directory)) {
      for (Path file :
          written
              .filter(file ->
                  file.getFileName().toString().matches(".*\\.(log|txt|json)|std(out|err)|blk_\\d+")
                      && !file.startsWith(archive.home())
                      && !file.startsWith(directory.resolve("kafka")))
              .toList()) {
        assertThat(Files.readString(file, ISO_8859_1)).as("%s", file).doesNotContain(SECRETS);
      }
    }
  }

  private String startServicesAndFormatSettings(HdfsCluster hdfs) throws Exception {
    Path keyStoreFile = directory.resolve("keys.p12");
    ChildProcess.startProgram(
            directory,
            Map.of(),
            List.of(
                System.getProperty("java.home") + "/bin/keytool",
                "-genkeypair",
                "-keyalg",
                "RSA",
                "-alias",
                "server",
                "-dname",
                "CN=test",
                "-ext",
                "san=ip:127.0.0.1",
                "-keystore",
                keyStoreFile.toString(),
                "-storepass",
                "changeit"))
        .awaitSuccess();
    KeyStore store = KeyStore.getInstance(keyStoreFile.toFile(), "changeit".toCharArray());
    Path certificate = writePem("CERTIFICATE", store.getCertificate("server").getEncoded());
    String login =
        "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"tandem\""
            + " password=\"kafka-secret\"";
    EmbeddedKafka kafka =
        closeAfterTest(
            EmbeddedKafka.start(
                directory.resolve("kafka"),
                0,
                Map.of(
                    "listener.security.protocol.map",
                    "CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT",
                    "sasl.enabled.mechanisms",
                    "PLAIN",
                    "sasl.mechanism.inter.broker.protocol",
                    "PLAIN",
                    "listener.name.clients.plain.sasl.jaas.config",
                    login + " user_tandem=\"kafka-secret\";",
                    "ssl.keystore.location",
                    keyStoreFile.toString(),
                    "ssl.keystore.password",
                    "changeit",
                    "ssl.truststore.type",
                    "PEM",
                    "ssl.truststore.location",
                    certificate.toString())));
    return """
    kafka = %s
    kafka.security.protocol = SASL_SSL
    kafka.sasl.mechanism = PLAIN
    kafka.sasl.jaas.config = %s;
    kafka.ssl.truststore.type = PEM
    kafka.ssl.truststore.location = %s
    lake = %s
    store = %s
    store.password = redis-secret
    registry = %s
    registry.user = tandem
    registry.password = registry-secret
    tokens.admin = token-secret-0123456789
    tls.certificate = %3$s
    tls.key = %s
    """
        .formatted(
            kafka.getAddress(),
            login,
            certificate,
            hdfs.getUri("lake"),
            closeAfterTest(ExternalService.startRedis(directory, "redis-secret")).address(),
            closeAfterTest(new FakeSchemaRegistry()).getAddress(),
            writePem("PRIVATE KEY", store.getKey("server", "changeit".toCharArray()).getEncoded()));
  }

  private Path writePem(String kind, byte[] bytes) throws IOException {
    return Files.writeString(
        directory.resolve(kind.replace(' ', '-') + ".pem"),
        "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
            .formatted(kind, Base64.getMimeEncoder().encodeToString(bytes)));
  }

  private void startSpark() throws IOException {
    sparkHome = archive.createSparkHome(LocalFiles.createDirectories(directory.resolve("spark")));
    int port = ChildProcess.findFreePort();
    master = "spark://127.0.0.1:" + port;
    closeAfterTest(
            startSparkClass(
                "-Dspark.master.rest.enabled=false",
                "org.apache.spark.deploy.master.Master",
                "--host",
                "127.0.0.1",
                "--port",
                String.valueOf(port),
                "--webui-port",
                "0"))
        .awaitOutput("I have been elected leader");
    closeAfterTest(
            startSparkClass(
                "org.apache.spark.deploy.worker.Worker",
                "--host",
                "127.0.0.1",
                "--cores",
                "2",
                "--memory",
                "2g",
                "--webui-port",
                "0",
                "--work-dir",
                directory.resolve("worker").toString(),
                master))
        .awaitOutput("Successfully registered");
  }

  /**
   * Runs a command with spark-submit. The driver's result limit of 100 kB fails a job that collects
   * data.
   */
  private String submitJob(String... arguments) throws Exception {
    return startSparkClass(
            Stream.concat(
                    Stream.of(
                        "org.apache.spark.deploy.SparkSubmit",
                        "--master",
                        master,
                        "--conf",
                        "spark.ui.enabled=false",
                        "--conf",
                        "spark.driver.host=127.0.0.1",
                        "--conf",
                        "spark.driver.maxResultSize=100k",
                        "--conf",
                        "spark.databricks.delta.snapshotPartitions=1",
                        "--conf",
                        "spark.sql.shuffle.partitions=2",
                        "--conf",
                        "spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1",
                        archive.home().resolve("jobs/tandem-job.jar").toString()),
                    Stream.of(arguments))
                .toArray(String[]::new))
        .awaitSuccess();
  }

  private ChildProcess startSparkClass(String... arguments) throws IOException {
    return ChildProcess.startJava(
        project,
        sparkHome.resolve("jars") + "/*",
        Map.of(
            "SPARK_HOME",
            sparkHome.toString(),
            "SPARK_SCALA_VERSION",
            "2.13",
            "SPARK_LOCAL_IP",
            "127.0.0.1",
            "SPARK_LOCAL_DIRS",
            LocalFiles.createDirectories(directory.resolve("spark-local")).toString()),
        List.of(arguments));
  }

  private void awaitValues(List<String> servers, String values) {
    for (String server : servers) {
      Map<String, String> clientSettings =
          Map.of(
              "TANDEM_SERVER",
              server,
              "TANDEM_SERVER_TOKEN",
              SECRETS.getLast(),
              "TANDEM_SERVER_CERTIFICATE",
              directory.resolve("CERTIFICATE.pem").toString());
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() ->
              assertThat(
                      CommandResult.runWithEnvironment(
                              clientSettings,
                              project,
                              "get",
                              "card",
                              "c1",
                              "--at",
                              AT,
                              "--features",
                              "uses_1d,avg_amount_30d",
                              "--json")
                          .out())
                  .contains(values));
    }
  }

  private <T extends AutoCloseable> T closeAfterTest(T resource) {
    resources.push(resource);
    return resource;
  }
}
