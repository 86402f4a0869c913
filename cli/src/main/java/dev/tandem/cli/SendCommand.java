package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.Plan;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.SendResult;
import dev.tandem.runtime.Workspace;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem send}: calls {@link Operations#sendFiles}. */
@Command(
    name = "send",
    description = "Put records into Kafka, invalid ones too: the layers validate them.")
final class SendCommand implements Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "[SOURCE=]FILE",
      description = "Files, directories or globs.")
  private List<String> files = List.of();

  @Option(names = "--wait", description = "Return once lookups show the records.")
  private boolean awaitVisible;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    return SignalCleanup.run(operations.getProject(), () -> execute(operations, console));
  }

  private int execute(Operations operations, Console console) {
    Plan plan = operations.getProject().plan();
    List<SendResult> results =
        operations.sendFiles(
            SourceFiles.resolveFiles(plan, files),
            awaitVisible,
            result -> printResult(result, console));
    Map<String, Object> sources = new LinkedHashMap<>();
    results.forEach(
        result -> sources.put(result.source().name(), SourceFiles.toJson(result.validation())));
    console.printJson(Json.createObject("sources", sources));
    return ExitStatus.SUCCESS;
  }

  private void printResult(SendResult result, Console console) {
    console.printLine(
        "Sent "
            + Console.formatCount(result.validation().getRecordCount(), "record")
            + " to "
            + result.source().name()
            + (awaitVisible ? ", and lookups show them." : "."));
    result.validation().describe().forEach(console::printLine);
  }
}
