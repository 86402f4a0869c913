package dev.tandem.integration.fault;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.cli.Main;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.io.Location;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaFuture;

/**
 * A broker, a speed layer and two servers, each in its own process and directory, with a shared
 * lake. Events are produced to Kafka.
 */
final class DistributedSystem extends SystemUnderTest {
  /** Small, so that a layer that buffered its backlog on the heap would run out of memory. */
  static final int LAYER_HEAP_MEGABYTES = 128;

  final RestartableProcess broker;
  final RestartableProcess speed;
  final RestartableProcess secondSpeed;
  final List<RestartableProcess> servers;
  private final KafkaClientFactory kafka;
  private final Lake lake;
  private Project project;
  private volatile SourceProducer sourceProducer;

  DistributedSystem(Path directory, long seed, SparkRuntime sparkRuntime) {
    super(directory, seed, sparkRuntime, 2);
    int port = ServerClient.findFreePort();
    kafka = new KafkaClientFactory("127.0.0.1:" + port);
    lake = new Lake(Location.of(directory.resolve("lake")));
    broker =
        createProcess(
            "broker",
            512,
            Map.of(),
            List.of(BrokerMain.class.getName(), "kafka", String.valueOf(port)));
    speed = createTandemProcess("speed", LAYER_HEAP_MEGABYTES, "speed");
    secondSpeed = createTandemProcess("second-speed", LAYER_HEAP_MEGABYTES, "speed");
    servers =
        serverClients.stream()
            .map(server -> String.valueOf(server.port()))
            .map(serverPort ->
                createTandemProcess(
                    "server-" + serverPort, LAYER_HEAP_MEGABYTES, "serve", "--port", serverPort))
            .toList();
  }

  @Override
  void startProcesses() {
    broker.startService();
    waitUntil("the broker", () -> broker.getOutput().contains(BrokerMain.READY));
    setSourceTopic("entries");
    speed.startService();
    servers.forEach(RestartableProcess::startService);
  }

  /** Sets the source's topic in every copy of the definition, and sends further events to it. */
  void setSourceTopic(String topic) {
    String definition = Ledger.formatDefinition(topic);
    Stream.concat(Stream.of(speed, secondSpeed), servers.stream())
        .forEach(child ->
            writeFile(child.getDirectory().resolve(DefinitionCompiler.FILE_NAME), definition));
    project = new Project(DefinitionCompiler.compile(definition), directory.resolve("state"), lake);
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      topics.createTopics(project);
    }
    if (sourceProducer != null) {
      sourceProducer.close();
    }
    sourceProducer = new SourceProducer(kafka, topic);
  }

  /** Starts {@code tandem batch} in a child process. */
  RestartableProcess launchBatch(String name) {
    RestartableProcess job =
        createTandemProcess(name, 1024, "batch", "--as-of", ledger.getTime().toString());
    writeFile(job.getDirectory().resolve(DefinitionCompiler.FILE_NAME), project.plan().text());
    return job.startProcess();
  }

  RestartableProcess pickRandomServer() {
    return servers.get(random.nextInt(servers.size()));
  }

  ServerClient getClient(RestartableProcess server) {
    return serverClients.get(servers.indexOf(server));
  }

  SourceProducer getSourceProducer() {
    return sourceProducer;
  }

  /** Returns the high watermarks of the source's topic. */
  LogPosition getHighWatermarks() {
    try (TopicAdmin topics = kafka.createTopicAdmin()) {
      return topics.getHighWatermarks(sourceProducer.getTopic());
    }
  }

  /** Returns the latest batch view's cutoff offsets in the source's topic. */
  LogPosition getCutoffOffsets() {
    return lake.getCatalog()
        .findLatest()
        .orElseThrow()
        .getCutoffOffsets(project.plan().getSource(Ledger.SOURCE));
  }

  <T> T callAdmin(Function<Admin, KafkaFuture<T>> call) {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.servers()))) {
      return call.apply(admin).toCompletionStage().toCompletableFuture().join();
    }
  }

  @Override
  Project getProject() {
    return project;
  }

  @Override
  KafkaClientFactory getKafka() {
    return kafka;
  }

  @Override
  void send(List<LedgerEvent> events) {
    sourceProducer.send(events);
  }

  @Override
  void flush() {
    sourceProducer.flush();
  }

  @Override
  public void close() {
    super.close();
    if (sourceProducer != null) {
      sourceProducer.close();
    }
  }

  private RestartableProcess createTandemProcess(
      String name, int heapMegabytes, String... arguments) {
    return createProcess(
        name,
        heapMegabytes,
        Map.of(
            "TANDEM_KAFKA",
            kafka.servers(),
            "TANDEM_LAKE",
            lake.root().toString(),
            "TANDEM_SERVER",
            serverClients.getFirst().getUrl()),
        Stream.concat(Stream.of(Main.class.getName()), Stream.of(arguments)).toList());
  }
}
