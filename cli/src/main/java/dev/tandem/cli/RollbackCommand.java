package dev.tandem.cli;

import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.catalog.Manifest;
import picocli.CommandLine.Command;

/** {@code tandem rollback}: calls {@link Operations#rollBack}. */
@Command(
    name = "rollback",
    description = "Make the previous batch view active again, with its definition.")
final class RollbackCommand implements Subcommand {
  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    Manifest restored = operations.rollBack();
    console.printJson(PublishOptions.awaitAndPrint(operations, restored, console));
    console.printLine(
        restored.deployment().definition().equals(operations.getProject().plan().text())
            ? "The next batch run reads the same records again, so fix them first."
            : "Its definition is active. "
                + workspace.getDefinitionFile()
                + " is as you left it, and is not used until it is edited or applied.");
    return ExitStatus.SUCCESS;
  }
}
