package dev.tandem.integration.fault;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.broker.BrokerPassword;
import dev.tandem.cli.Main;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** One {@code tandem up}. Events go to its HTTP port, so a fault leaves some unacknowledged. */
final class SingleProcessSystem extends SystemUnderTest {
  final RestartableProcess up;
  private final Project project;

  SingleProcessSystem(Path directory, long seed, SparkRuntime sparkRuntime) {
    super(directory, seed, sparkRuntime, 1);
    String port = String.valueOf(serverClients.getFirst().port());
    up =
        createProcess(
            "up",
            768,
            Map.of(),
            List.of(Main.class.getName(), "up", "--no-schedule", "--port", port));
    project =
        Project.createLocal(
            DefinitionCompiler.compile(Ledger.formatDefinition("entries")),
            up.getDirectory().resolve(".tandem"));
  }

  @Override
  void startProcesses() {
    writeFile(up.getDirectory().resolve(DefinitionCompiler.FILE_NAME), project.plan().text());
    up.startService();
  }

  @Override
  Project getProject() {
    return project;
  }

  @Override
  KafkaClientFactory getKafka() {
    try {
      Path endpointFile = project.stateDirectory().resolve("kafka.json");
      JsonNode endpoint = new ObjectMapper().readTree(endpointFile.toFile());
      return new KafkaClientFactory(
          endpoint.path("address").asText(),
          new BrokerPassword(endpoint.path("password").asText()).getClientSettings(),
          null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  void send(List<LedgerEvent> events) {
    if (serverClients.getFirst().postEvents(events)) {
      events.forEach(event -> event.acknowledge(Instant.now()));
    }
  }

  /** Each request blocks until it is acknowledged, so this only waits for the request in flight. */
  @Override
  void flush() {
    getLoadGenerator().pause();
    getLoadGenerator().resume();
  }
}
