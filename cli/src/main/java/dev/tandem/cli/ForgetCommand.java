package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.runtime.EraseListener;
import dev.tandem.runtime.EraseResult;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.RemainingData;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.catalog.Manifest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code tandem forget}: calls {@link Operations#eraseEntity}. */
@Command(
    name = "forget",
    description = "Erase one entity's records from the lake, both layers and Tandem's own topics.")
final class ForgetCommand implements Subcommand {

  @Parameters(
      arity = "1..*",
      paramLabel = "VIEW KEY... | COLUMN=VALUE",
      hideParamSyntax = true,
      description = "A view and its key, as for 'get', or the values of any columns.")
  private List<String> entityArguments = List.of();

  @CommandLine.Mixin private PublishOptions publishOptions = new PublishOptions();

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = publishOptions.openProject(workspace, console);
    Map<String, Object> entity =
        EntityParser.parse(operations.getProject().loadActiveDeployment().plan(), entityArguments);
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    EraseListener listener =
        new EraseListener() {
          @Override
          public void onLakeErased(Map<String, Long> recordCounts) {
            printErasedCounts(recordCounts, console);
            fields.put("erased", recordCounts);
          }

          @Override
          public void onCutover(Manifest batchView, boolean served) {
            fields.putAll(PublishOptions.printBatchView(batchView, served, console));
          }
        };
    EraseResult result = operations.eraseEntity(entity, publishOptions.toOverrides(), listener);
    result
        .deletedByTopic()
        .forEach((topic, count) ->
            console.printLine(
                topic
                    + ": "
                    + Console.formatCount(count, "record")
                    + " deleted from Kafka, with other keys' records that the lake keeps."));
    printRemaining(result.remaining(), console);
    fields.put("erased_from_topics", result.deletedByTopic());
    fields.put("remaining", result.remaining().stream().map(ForgetCommand::toJson).toList());
    console.printJson(fields);
    return ExitStatus.SUCCESS;
  }

  private static void printErasedCounts(Map<String, Long> recordCounts, Console console) {
    if (recordCounts.values().stream().anyMatch(count -> count > 0)) {
      recordCounts.forEach((source, count) ->
          console.printLine(source + ": " + Console.formatCount(count, "record") + " erased."));
    } else {
      console.printLine(
          "No record in the lake has these values: they are misspelt, or were forgotten before.");
    }
  }

  private static void printRemaining(List<RemainingData.Entry> entries, Console console) {
    console.printLine("The values remain, or may remain, in:");
    for (RemainingData.Entry entry : entries) {
      Long count = entry.recordCount();
      console.printLine(
          "  %s: %s%s: %s."
              .formatted(
                  entry.getKindName().replace('_', ' '),
                  entry.name(),
                  count == null ? "" : ", " + Console.formatCount(count, "record"),
                  entry.reason()));
    }
  }

  private static Map<String, @Nullable Object> toJson(RemainingData.Entry entry) {
    return Json.createObject(
        "kind",
        entry.getKindName(),
        "name",
        entry.name(),
        "records",
        entry.recordCount(),
        "reason",
        entry.reason());
  }
}
