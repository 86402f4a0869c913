package dev.tandem.cli;

import dev.tandem.features.alert.AlertError;
import dev.tandem.features.alert.AlertEvent;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Micros;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tandem alerts}: lists current alerts, or replays them over the lake. */
@Command(
    name = "alerts",
    description = "List the alerts that are firing, or try the rules on the lake's history.")
final class AlertsCommand implements Subcommand {
  @Option(
      names = "--replay",
      description = "Evaluate the file's rules over the lake, and print each change.")
  private boolean replay;

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description = "Print a replay's changes from this time on.")
  private @Nullable String from;

  @Option(
      names = "--to",
      paramLabel = "TIME",
      description = "Replay up to this time (default: as far as the events go).")
  private @Nullable String to;

  private long transitionCount;
  private long errorCount;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    if (!replay && (from != null || to != null)) {
      throw new UsageException("--from and --to go with --replay.");
    }
    if (replay) {
      printReplay(operations, console);
    } else {
      operations.listCurrentAlerts().forEach(event -> printEvent(event, console));
      console.printLine(
          Console.formatCount(transitionCount, "alert")
              + " firing"
              + (TandemClient.find(workspace).isPresent() ? "." : ", as a server last left them."));
    }
    if (errorCount > 0) {
      console.printLine(
          Console.formatCount(errorCount, "evaluation error")
              + ". An alert neither fires nor resolves for a key while its error lasts.");
    }
    return ExitStatus.SUCCESS;
  }

  private void printReplay(Operations operations, Console console) {
    Plan plan = operations.getProject().plan();
    long start = TimeOptions.parse(plan, "--from", from).orElse(Long.MIN_VALUE);
    Map<String, Long> endTimes =
        operations.replayAlerts(
            TimeOptions.parse(plan, "--to", to),
            event -> {
              if (event.at() >= start) {
                printEvent(event, console);
              }
            });
    console.printLine(
        endTimes.isEmpty()
            ? "The lake has too few events to evaluate. Bring history in with 'tandem import'."
            : Console.formatCount(transitionCount, "change")
                + ", up to "
                + Micros.format(Collections.max(endTimes.values()))
                + ".");
  }

  private void printEvent(AlertEvent event, Console console) {
    String detail = "";
    if (event instanceof AlertError error) {
      errorCount++;
      detail = "  " + error.reason();
    } else {
      transitionCount++;
    }
    console.printLine(
        String.format(
            Locale.ROOT,
            "%s  %-8s  %s  %s%s",
            Micros.format(event.at()),
            event.state(),
            event.alert(),
            event.key(),
            detail));
    if (console.json()) {
      console.out().println(event.toJson());
    }
  }
}
