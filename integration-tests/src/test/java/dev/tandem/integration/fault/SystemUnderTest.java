package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.BatchRun;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.concurrent.Polling;
import dev.tandem.features.value.Micros;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;

/** A set of running processes, with the load on them and the checks of their responses. */
abstract sealed class SystemUnderTest implements AutoCloseable
    permits DistributedSystem, SingleProcessSystem {
  static final Duration TIMEOUT = Duration.ofSeconds(Long.getLong("faults.patience", 180));

  final Path directory;
  final Random random;
  final Ledger ledger;
  final List<ServerClient> serverClients;
  final LookupMonitor lookupMonitor;
  private final SparkRuntime sparkRuntime;
  private final List<RestartableProcess> children = new CopyOnWriteArrayList<>();
  private LoadGenerator loadGenerator;
  private Instant faultEnd;

  SystemUnderTest(Path directory, long seed, SparkRuntime sparkRuntime, int serverCount) {
    this.directory = directory;
    this.random = new Random(seed);
    this.ledger = new Ledger(seed);
    this.sparkRuntime = sparkRuntime;
    this.serverClients =
        Stream.generate(ServerClient::findFreePort)
            .limit(serverCount)
            .map(ServerClient::new)
            .toList();
    this.lookupMonitor = new LookupMonitor(ledger, serverClients);
  }

  abstract void startProcesses();

  abstract Project getProject();

  abstract KafkaClientFactory getKafka();

  /** Sends events, and acknowledges in the ledger those that are delivered. */
  abstract void send(List<LedgerEvent> events);

  /** Waits until every sent event is acknowledged or has failed. */
  abstract void flush();

  /**
   * Starts the processes and the load, and returns once both the batch and the speed layer have
   * events.
   */
  void start() {
    startProcesses();
    loadGenerator = new LoadGenerator(ledger, random.nextLong(), this::send);
    waitUntil("the first events", () -> ledger.countAcknowledged() > 0);
    verifyLookups();
    awaitBatchView(runBatch());
    verifyLookups();
  }

  LoadGenerator getLoadGenerator() {
    return loadGenerator;
  }

  /** Serializes access to the Spark runtime, which the parallel systems share. */
  <T> T withSparkRuntime(Function<SparkRuntime, T> work) {
    synchronized (sparkRuntime) {
      return work.apply(sparkRuntime);
    }
  }

  RestartableProcess createProcess(
      String name, int heapMegabytes, Map<String, String> settings, List<String> program) {
    RestartableProcess child =
        new RestartableProcess(directory.resolve(name), heapMegabytes, settings, program);
    children.add(child);
    return child;
  }

  /**
   * Runs the batch job in this process, where Spark is already started, and returns the batch
   * view's version.
   */
  long runBatch() {
    return runBatch(false, false);
  }

  long runBatch(boolean full, boolean acceptLoss) {
    BatchRun.Options options = new BatchRun.Options(Micros.of(ledger.getTime()), full, acceptLoss);
    return withSparkRuntime(shared -> BatchRun.run(shared, getProject(), getKafka(), options))
        .manifest()
        .version();
  }

  void awaitBatchView(long version) {
    serverClients.forEach(server -> awaitBatchView(server, version));
  }

  void awaitBatchView(ServerClient server, long version) {
    waitUntil("view " + version, () -> server.getStatus().path("view").asLong() >= version);
  }

  /**
   * Asserts that every server counts each event acknowledged so far exactly once, for every key.
   */
  void verifyLookups() {
    flush();
    Instant now = Instant.now();
    for (ServerClient server : serverClients) {
      IntStream.range(0, Ledger.KEY_COUNT).forEach(key -> awaitCurrent(server, key, now));
      lookupMonitor.checkLastCutover(server);
    }
    assertHealthy();
  }

  LookupResponse awaitCurrent(ServerClient server, int key, Instant time) {
    AtomicReference<LookupResponse> found = new AtomicReference<>();
    waitUntil(
        "a current response from " + server.getUrl(),
        () -> {
          lookupMonitor
              .lookUp(server, key)
              .filter(response -> response.isCurrentAsOf(time))
              .ifPresent(found::set);
          return found.get() != null;
        });
    return found.get();
  }

  void awaitStale() {
    for (ServerClient server : serverClients) {
      waitUntil(
          "a stale response",
          () ->
              lookupMonitor
                  .lookUp(server, 0)
                  .filter(response -> response.live().stale())
                  .isPresent());
    }
  }

  /**
   * Sends duplicates of an event that has no id, and asserts that the checks detect the double
   * count.
   */
  void assertDoubleCountIsDetected() {
    LedgerEvent event =
        Stream.generate(ledger::generateEvent).filter(next -> !next.hasId()).findFirst().get();
    pollUntil(
        "the injected double count to be detected",
        () -> {
          send(List.of(event));
          return lookupMonitor.getFirstViolation().isPresent();
        });
    assertThat(lookupMonitor.getFirstViolation().orElseThrow())
        .contains(event.getSequenceNumber() + " counts twice");
    assertThat(lookupMonitor.getAndResetCounts().wrong()).isPositive();
  }

  /** Waits for {@code duration} while the load and the checks continue. */
  void waitUnderLoad(Duration duration) {
    Instant end = Instant.now().plus(duration);
    waitUntil("the fault's end", () -> Instant.now().isAfter(end));
  }

  /** Starts the recovery timer, for a fault whose action includes recovery steps. */
  void markFaultEnd() {
    faultEnd = Instant.now();
  }

  /**
   * Verifies every lookup after a fault, and returns the time from the fault's end until that
   * passed.
   */
  Duration measureRecovery() {
    Instant from = faultEnd == null ? Instant.now() : faultEnd;
    faultEnd = null;
    verifyLookups();
    return Duration.between(from, Instant.now());
  }

  /** Waits for {@code condition}, but fails at the first violation or process failure. */
  void waitUntil(String description, BooleanSupplier condition) {
    Polling.waitUntil(
        () -> {
          assertHealthy();
          return condition.getAsBoolean();
        },
        TIMEOUT,
        () ->
            "Timed out waiting for "
                + description
                + ": "
                + serverClients.stream().map(ServerClient::getStatus).toList());
  }

  static void pollUntil(String description, BooleanSupplier condition) {
    Polling.waitUntil(condition, TIMEOUT, () -> "Timed out waiting for " + description);
  }

  static void writeFile(Path file, String text) {
    LocalFiles.replace(file, temporaryFile -> Files.writeString(temporaryFile, text));
  }

  @Override
  public void close() {
    children.forEach(RestartableProcess::close);
    lookupMonitor.close();
    if (loadGenerator != null) {
      loadGenerator.close();
    }
  }

  private void assertHealthy() {
    lookupMonitor.getFirstViolation().ifPresent(Assertions::fail);
    children.forEach(RestartableProcess::assertHealthy);
    if (loadGenerator != null) {
      loadGenerator.assertRunning();
    }
  }
}
