package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Micros;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Overrides;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.catalog.Manifest;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options and output shared by the commands that publish a batch view. */
final class PublishOptions {
  @Option(
      names = "--accept-loss",
      description = "Continue although Kafka has dropped records that were not archived.")
  private boolean acceptLoss;

  @Option(
      names = "--accept",
      description = "Continue although the gate would block the new records.")
  private boolean accept;

  /** Lets {@code up} give a child process the definition that it has loaded. */
  @Option(names = "--definition", hidden = true)
  private @Nullable Path definition;

  Operations openProject(Workspace workspace, Console console) {
    return Operations.open(
        workspace, definition == null ? workspace.getDefinitionFile() : definition, console);
  }

  Overrides toOverrides() {
    return new Overrides(acceptLoss, accept);
  }

  /** Waits until any server has loaded {@code batchView}, then calls {@link #printBatchView}. */
  static Map<String, @Nullable Object> awaitAndPrint(
      Operations operations, Manifest batchView, Console console) {
    return printBatchView(batchView, operations.awaitCutover(batchView), console);
  }

  /**
   * Prints that {@code batchView} is served or only published, and returns the same as JSON fields.
   */
  static Map<String, @Nullable Object> printBatchView(
      Manifest batchView, boolean served, Console console) {
    console.printLine(
        "Batch view "
            + batchView.version()
            + ", as of "
            + Micros.format(batchView.asOf())
            + ", is "
            + (served ? "being served." : "published."));
    return Json.createObject(
        "view", batchView.version(), "as_of", Micros.toInstant(batchView.asOf()), "served", served);
  }
}
