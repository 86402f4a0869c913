package dev.tandem.cli;

import dev.tandem.runtime.DeploymentDiff;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import picocli.CommandLine.Command;

/** {@code tandem plan}: calls {@link Operations#planDeployment}. */
@Command(name = "plan", description = "Say what applying the definition would rebuild or remove.")
final class PlanCommand implements Subcommand {
  @Override
  public int run(Workspace workspace, Console console) {
    DeploymentDiff diff = Operations.open(workspace, console).planDeployment();
    DiffOutput.print(diff, console);
    console.printJson(DiffOutput.toJson(diff));
    return ExitStatus.SUCCESS;
  }
}
