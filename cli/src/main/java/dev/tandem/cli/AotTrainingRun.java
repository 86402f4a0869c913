package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.runtime.EndpointFile;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ServerEndpoint;
import dev.tandem.runtime.ServiceGroup;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The training run for the JVM's ahead-of-time caches: it runs commands on a small project while
 * the JVM records the classes that they load. Quick commands have a separate cache, since start-up
 * time grows with the size of the cache.
 */
public final class AotTrainingRun {
  private static final String FEATURES_OPTION =
      "--features=uses_5m,uses_1d,countries_1h,last_use,avg_amount_30d";
  private static final int PAYMENT_COUNT = 120_000;

  private final Workspace workspace;

  private AotTrainingRun(Path directory) {
    workspace = new Workspace(directory, "aot-training", Map.of());
    LocalFiles.replace(
        workspace.getDefinitionFile(),
        file -> Files.writeString(file, DemoScenario.readDefinition()));
  }

  /** Takes the cache's name, {@code quick} or {@code engines}, and an empty directory. */
  public static void main(String[] arguments) {
    Locale.setDefault(Locale.US);
    try {
      AotTrainingRun trainingRun = new AotTrainingRun(Path.of(arguments[1]));
      if (arguments[0].equals("quick")) {
        trainingRun.runQuickCommands();
      } else {
        trainingRun.runBatchCommands();
        trainingRun.runServices();
      }
      ShutdownManager.exit(ExitStatus.SUCCESS);
    } catch (IOException | RuntimeException e) {
      System.err.println("The AOT training run failed: " + e);
      ShutdownManager.exit(ExitStatus.FAILURE);
    }
  }

  private void runQuickCommands() throws IOException {
    runCommand("--help");
    runCommand("validate");

    // A stub server, since the quick class path has no Kafka or Vert.x.
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("{\"values\": {\"uses_5m\": 0}}".getBytes(UTF_8));
          }
        });
    server.start();
    EndpointFile.write(
        TandemClient.getEndpointFile(workspace),
        "http://localhost:" + server.getAddress().getPort());
    runCommand("get", "card", PaymentGenerator.FRAUD_CARD);
    server.stop(0);
  }

  private void runBatchCommands() throws IOException {
    runCommand("import", writePayments("history.jsonl", PAYMENT_COUNT));
    Instant now = Instant.now();
    runCommand(
        "training-set",
        "--every=1h",
        "--from=" + now.minus(Duration.ofDays(5)),
        "--to=" + now,
        "--features=spend_by_category",
        "--out=" + resolveFile("rows.parquet"));
    runCommand(
        "training-set",
        resolveFile("rows.parquet"),
        FEATURES_OPTION,
        "--out=" + resolveFile("set.csv"));
    runCommand(
        "training-set",
        resolveFile("set.csv"),
        "--features=last_country",
        "--out=" + resolveFile("set.parquet"));
    runCommand("batch");
  }

  private void runServices() throws IOException {
    try (ServiceGroup services =
        Operations.open(workspace, System.err::println).createServiceGroup()) {
      services.hostKafka();
      services.startSpeedLayer();
      services.startServer(ServerEndpoint.resolve(workspace, 0));
      runCommand("send", writePayments("live.jsonl", 1_000));
      runCommand("batch");
      runCommand("get", "card", PaymentGenerator.FRAUD_CARD);
    }
  }

  private String writePayments(String name, int count) throws IOException {
    Instant now = Instant.now();
    Files.write(
        Path.of(resolveFile(name)),
        new PaymentGenerator()
            .generateBetween(now.minus(Duration.ofDays(5)), now, count).stream()
                .map(json -> new String(json, UTF_8))
                .toList());
    return resolveFile(name);
  }

  private String resolveFile(String name) {
    return workspace.getDirectory().resolve(name).toString();
  }

  private void runCommand(String... arguments) {
    String[] all =
        Stream.concat(Stream.of("-C", workspace.getDirectory().toString()), Stream.of(arguments))
            .toArray(String[]::new);
    if (Main.run(
            all,
            Map.of(),
            new PrintStream(OutputStream.nullOutputStream(), false, UTF_8),
            System.err)
        != ExitStatus.SUCCESS) {
      throw new TandemException(ErrorCode.INTERNAL, "tandem " + arguments[0] + " failed");
    }
  }
}
