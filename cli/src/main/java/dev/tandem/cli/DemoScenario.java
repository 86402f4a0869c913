package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.value.Micros;
import dev.tandem.parity.ParityChecker;
import dev.tandem.parity.ParityReport;
import dev.tandem.runtime.BatchRequest;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Overrides;
import dev.tandem.runtime.ParityInput;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** The demo's steps. Every value that it prints comes from a lookup. */
final class DemoScenario {
  private static final int HISTORY_PAYMENT_COUNT = 20_000;
  private static final int LIVE_PAYMENT_COUNT = 2_000;
  private static final int PARITY_RECORDS = 5_000;

  private final Workspace workspace;
  private final Operations operations;
  private final TandemClient server;
  private final Console console;
  private final String sourceName;
  private final PaymentGenerator payments = new PaymentGenerator();
  private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  private final Instant streamStart = now.minus(Duration.ofMinutes(10));

  DemoScenario(Workspace workspace, Operations operations, TandemClient server, Console console) {
    this.workspace = workspace;
    this.operations = operations;
    this.server = server;
    this.console = console;
    this.sourceName = operations.getProject().plan().sources().getFirst().name();
  }

  /** Returns the text of the card-fraud example's definition, which the build puts in this jar. */
  static String readDefinition() {
    try (InputStream in =
        requireNonNull(DemoScenario.class.getResourceAsStream("demo/tandem.yaml"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<Runnable> listSteps() {
    return List.of(
        this::importHistory,
        this::runFirstBatch,
        this::streamPayments,
        this::simulateFraud,
        this::sendLateEvent,
        this::runSecondBatch,
        this::checkParity);
  }

  private void importHistory() {
    console.printLine("\n1. Importing 30 days of synthetic card payments.");
    Path file = workspace.getDirectory().resolve("history.jsonl");
    List<String> lines =
        payments
            .generateBetween(now.minus(Duration.ofDays(30)), streamStart, HISTORY_PAYMENT_COUNT)
            .stream()
            .map(payment -> new String(payment, UTF_8))
            .toList();
    LocalFiles.replace(file, output -> Files.write(output, lines));
    FileImporter.Result outcome =
        operations
            .importFiles(
                Map.of(sourceName, List.of(file)), new FileImporter.Options(Long.MAX_VALUE, false))
            .getFirst();
    console.printLine(
        "   "
            + Console.formatCount(outcome.validation().getRecordCount(), "payment")
            + " are in the lake.");
  }

  private void runFirstBatch() {
    console.printLine("\n2. Running the batch job on Spark.");
    runBatch();
    printLayerValues();
  }

  private void streamPayments() {
    console.printLine(
        "\n3. Streaming "
            + Console.formatCount(LIVE_PAYMENT_COUNT, "live payment")
            + " through Kafka.");
    sendPayments(payments.generateBetween(streamStart, now, LIVE_PAYMENT_COUNT));
    console.printLine("   Lookups show them all.");
  }

  private void simulateFraud() {
    console.printLine(
        "\n4. "
            + PaymentGenerator.FRAUD_CARD
            + " pays in Germany, and ninety seconds later in Brazil. Each payment is scored, then"
            + " sent.");
    scoreAndSendPayment("DE", now.minusSeconds(100));
    scoreAndSendPayment("BR", now.minusSeconds(10));
  }

  private void scoreAndSendPayment(String country, Instant at) {
    Map<String, String> values =
        parseMembers(lookUpFeatures("at=" + at + "&country=" + country), "values");
    boolean caught = "true".equals(values.get("impossible_travel"));
    console.printLine(
        "   "
            + country
            + " at "
            + at
            + ": uses_5m "
            + values.get("uses_5m")
            + ", last_country "
            + values.get("last_country")
            + ", impossible_travel "
            + values.get("impossible_travel")
            + (caught ? "   <- caught" : ""));
    sendPayments(List.of(payments.createPayment(PaymentGenerator.FRAUD_CARD, country, at)));
  }

  private void sendLateEvent() {
    console.printLine(
        "\n"
            + "5. A payment from three hours ago arrives only now, after the batch that should have"
            + " held it. It counts at once.");
    printLayerValues();
    sendPayments(
        List.of(
            payments.createPayment(
                PaymentGenerator.FRAUD_CARD, "DE", now.minus(Duration.ofHours(3)))));
    printLayerValues();
  }

  private void runSecondBatch() {
    console.printLine(
        "\n6. The next batch takes over from the speed layer. The value stays the same.");
    runBatch();
    printLayerValues();
  }

  private void checkParity() {
    console.printLine(
        "\n"
            + "7. Checking that the speed layer, the batch layer, their merge and training sets"
            + " agree.");
    ParityReport report =
        operations.checkParity(
            new ParityInput.FromProject(PARITY_RECORDS, PARITY_RECORDS),
            new ParityChecker.Options(1, 1, Duration.ofMinutes(1)));
    new ParityOutput(workspace, operations, null, null)
        .writeAndPrint(report, console.toTextConsole());
    if (!report.isPassing()) {
      throw new TandemException(
          ErrorCode.CHECK_FAILED,
          "The paths do not agree. That is a fault in Tandem; please report it with the output"
              + " above.");
    }
  }

  private void runBatch() {
    BatchRequest request =
        new BatchRequest(OptionalLong.of(Micros.of(now)), false, false, Overrides.NONE);
    server.awaitBatchView(operations.runBatch(request).batchView().version(), console);
  }

  private void sendPayments(List<byte[]> records) {
    operations.sendRecords(sourceName, records, /* awaitVisible= */ true);
  }

  private void printLayerValues() {
    Map<String, String> result = lookUpFeatures("explain=true&at=" + now);
    Map<String, String> layers = parseMembers(result, "explain");
    console.printLine(
        "   "
            + PaymentGenerator.FRAUD_CARD
            + ": uses_1d "
            + parseMembers(result, "values").get("uses_1d")
            + " = batch "
            + parseMembers(layers, "batch").get("uses_1d")
            + " + speed "
            + parseMembers(layers, "speed").get("uses_1d"));
  }

  private Map<String, String> lookUpFeatures(String query) {
    return Json.parseFields(
        server.get("/v1/features/card/" + PaymentGenerator.FRAUD_CARD + "?" + query));
  }

  private static Map<String, String> parseMembers(Map<String, String> parent, String name) {
    return Json.parseFields(requireNonNull(parent.get(name)).getBytes(UTF_8));
  }
}
