package dev.tandem.cli;

import dev.tandem.batch.training.TrainingRows;
import dev.tandem.batch.training.TrainingSetJob;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.window.TimeGrid;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.io.Location;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem training-set}: calls {@link Operations#buildTrainingSet}. */
@Command(
    name = "training-set",
    description = "Give each row its features as they were at the row's time.")
final class TrainingSetCommand implements Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "ROWS",
      description =
          "A file, directory or glob of rows: keys, inputs, a time, and any other columns.")
  private @Nullable String rows;

  @Option(
      names = "--out",
      required = true,
      paramLabel = "FILE",
      description = "Ends in .csv, .tsv, .jsonl, .parquet or .delta.")
  private String out = "";

  @Option(
      names = "--features",
      split = ",",
      paramLabel = "NAME",
      description = "The features to add (default: all).")
  private List<String> features = new ArrayList<>();

  @Option(
      names = "--csv-raw",
      description = "Do not escape CSV or TSV cells that a spreadsheet would evaluate.")
  private boolean csvRaw;

  @CommandLine.Mixin private RowOptions rowOptions = new RowOptions();

  @Option(
      names = "--every",
      paramLabel = "STEP",
      description = "Instead of ROWS: a row for each known key at each step, such as 1h.")
  private @Nullable String every;

  @Option(names = "--from", paramLabel = "TIME", description = "The first time of --every.")
  private @Nullable String from;

  @Option(names = "--to", paramLabel = "TIME", description = "The last time of --every.")
  private @Nullable String to;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    return SignalCleanup.run(
        operations.getProject(), () -> execute(workspace, operations, console));
  }

  private int execute(Workspace workspace, Operations operations, Console console) {
    Plan plan = operations.getProject().plan();

    List<String> names =
        features.isEmpty() ? plan.defaultFeatures() : features.stream().map(String::strip).toList();
    Location target = workspace.resolveLocation(out);
    TrainingSetJob.Request request =
        new TrainingSetJob.Request(
            resolveRows(workspace, plan, target), names, target, false, csvRaw);
    TrainingSetJob.Result outcome = operations.buildTrainingSet(request);
    console.printLine(
        "Wrote "
            + Console.formatCount(outcome.rowCount(), "row")
            + " with "
            + Console.formatCount(outcome.featureCount(), "feature")
            + " to "
            + out
            + ".");
    if (outcome.eventCount() == 0 && outcome.rowCount() > 0) {
      console.printLine(
          "No event lies in any row's windows. Check the rows' times against the events'.");
    }
    printHiddenEvents(outcome.hiddenEvents(), console);
    if (outcome.escapedCells() > 0) {
      console.printLine(
          "Escaped "
              + Console.formatCount(outcome.escapedCells(), "cell")
              + " that a spreadsheet would evaluate, with a leading apostrophe. --csv-raw writes"
              + " them unchanged.");
    }
    console.printJson(
        Json.createObject(
            "out",
            target,
            "rows",
            outcome.rowCount(),
            "features",
            outcome.featureCount(),
            "events_read",
            outcome.eventCount(),
            "events_hidden_by_arrival",
            outcome.hiddenEvents(),
            "cells_escaped",
            outcome.escapedCells()));
    return ExitStatus.SUCCESS;
  }

  /** Prints a summary line unless {@code hiddenEvents} is 0. */
  static void printHiddenEvents(long hiddenEvents, Console console) {
    if (hiddenEvents > 0) {
      console.printLine(
          "Arrival hid "
              + Console.formatCount(hiddenEvents, "event")
              + " from rows whose time is after the event time but before the arrival. If old"
              + " events were replayed into the topic, declare the source's 'arrival'.");
    }
  }

  private TrainingRows.Origin resolveRows(Workspace workspace, Plan plan, Location target) {
    if (rows == null && every != null && from != null && to != null) {
      try {
        return new TrainingRows.Grid(
            TimeGrid.parse(every, plan.zone()),
            plan.parseTime("--from", from),
            plan.parseTime("--to", to));
      } catch (InvalidValueException e) {
        throw new UsageException("--every: " + e.getReason() + ".");
      }
    }
    if (rows == null || every != null || from != null || to != null) {
      throw new UsageException("Give either a file of rows, or all of --every, --from and --to.");
    }
    List<Location> files = workspace.expandFiles(rows);
    if (files.contains(target)) {
      throw new UsageException("--out would overwrite the rows. Name another file.");
    }
    return rowOptions.toTrainingRows(plan, files);
  }
}
