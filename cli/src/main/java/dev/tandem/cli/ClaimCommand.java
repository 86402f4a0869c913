package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.runtime.ClaimResult;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tandem claim}: calls {@link Operations#claimTopics}. */
@Command(
    name = "claim",
    description = "Make this lake the owner of the project's topics, after a move or a restore.")
final class ClaimCommand implements Subcommand {
  @Option(
      names = "--rebuild",
      description = "Delete the speed layer's topics even if they match the lake.")
  private boolean forceRebuild;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    ClaimResult result = operations.claimTopics(forceRebuild);
    console.printLine(
        "The lake "
            + operations.getProject().lake().root()
            + " owns the topics of '"
            + result.namespace()
            + "'.");
    if (result.speedStateDeleted()) {
      console.printLine(
          "The speed layer's topics are deleted, and it rebuilds them from the sources when it"
              + " starts. On other machines, first delete speed/ from the state directory.");
    }
    console.printJson(
        Json.createObject("namespace", result.namespace(), "rebuild", result.speedStateDeleted()));
    return ExitStatus.SUCCESS;
  }
}
