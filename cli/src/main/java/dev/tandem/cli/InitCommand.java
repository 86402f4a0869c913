package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.Plan;
import dev.tandem.runtime.ProjectInitializer;
import dev.tandem.runtime.Workspace;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem init}: calls {@link ProjectInitializer}. */
@Command(
    name = "init",
    description = "Write a tandem.yaml, from a sample of events if one is given.")
final class InitCommand implements Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "FILE",
      description = "Events to learn the columns from.")
  private @Nullable String sample;

  @Option(
      names = "--time-format",
      paramLabel = "FORMAT",
      description = "How the event time is written, such as 'd/M/yyyy H:mm'.")
  private @Nullable String timeFormat;

  @Override
  public int run(Workspace workspace, Console console) {
    Plan plan = ProjectInitializer.writeDefinition(workspace, sample, timeFormat, console);
    Path definition = workspace.getDefinitionFile();
    console.printLine(
        "Wrote "
            + definition
            + " with "
            + Console.formatCount(plan.features().size(), "feature")
            + ". Edit it, then run 'tandem validate'"
            + (sample == null ? "." : " and 'tandem import' on your file."));
    console.printJson(
        Json.createObject("definition", definition, "features", plan.features().keySet()));
    return ExitStatus.SUCCESS;
  }
}
