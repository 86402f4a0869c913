package dev.tandem.cli;

import dev.tandem.parity.ParityReport;
import dev.tandem.runtime.ApplyListener;
import dev.tandem.runtime.ApplyResult;
import dev.tandem.runtime.DeploymentDiff;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.catalog.Manifest;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tandem apply}: calls {@link Operations#apply}. */
@Command(
    name = "apply",
    description =
        "Check a changed definition's parity, build the views that differ, and switch to it.")
final class ApplyCommand implements Subcommand {

  @Option(names = "--skip-parity", description = "Do not compare the paths first.")
  private boolean skipParity;

  @CommandLine.Mixin private PublishOptions publishOptions = new PublishOptions();

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = publishOptions.openProject(workspace, console);
    ParityOutput parityOutput = new ParityOutput(workspace, operations, null, null);
    ApplyListener listener =
        new ApplyListener() {
          @Override
          public void onDiffComputed(DeploymentDiff diff) {
            DiffOutput.print(diff, console);
          }

          @Override
          public void onParityChecked(ParityReport report) {
            parityOutput.writeAndPrint(report, console.toTextConsole());
          }
        };
    ApplyResult result = operations.apply(skipParity, publishOptions.toOverrides(), listener);
    Map<String, @Nullable Object> fields = DiffOutput.toJson(result.diff());
    if (result.parity() != null) {
      // The lake accepts the report only now that its definition is active.
      parityOutput.saveReport(result.parity());
    }
    Manifest batchView = result.batchView();
    if (batchView != null) {
      fields.putAll(PublishOptions.awaitAndPrint(operations, batchView, console));
      if (batchView.previousVersion() > 0) {
        console.printLine("'tandem rollback' undoes this until the next batch run.");
      }
    }
    console.printJson(fields);
    return ExitStatus.SUCCESS;
  }
}
