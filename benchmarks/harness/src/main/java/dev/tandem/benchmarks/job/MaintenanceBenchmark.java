package dev.tandem.benchmarks.job;

import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.Program;
import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Values;
import dev.tandem.benchmarks.workload.Workload;
import java.nio.file.Files;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Measures the commands that modify, check and analyze a project, and compares the standard
 * workload with a tenth of its events.
 */
final class MaintenanceBenchmark {
  static final String ALERT =
      "    alerts: {busy: {when: count_60m > 3, every: 1h, forget_after: 1d}}\n";

  private static final String GATE =
      """
          gate:
            a: {measure: null_rate(card), max: 1%}
            b: {measure: duplicates(id), max: 0}
            c: {measure: mean(amount), min: 0}
            d: {measure: drift(amount), max: 0.25}
      views:
      """;
  private static final List<FeatureViewSpec> CARD_VIEWS = List.of(FeatureViewSpec.CARD);

  private MaintenanceBenchmark() {}

  static void run(BenchmarkContext context) throws Exception {
    Map<String, BenchmarkContext.Command> commands = new LinkedHashMap<>();
    commands.put(
        "first batch with a gate of four checks",
        project ->
            project
                .copyImport(CARD_VIEWS)
                .copyWithDefinition(CARD_VIEWS, text -> text.replace("views:\n", GATE))
                .runBatch());
    commands.put("`apply` of a further view", MaintenanceBenchmark::measureApply);
    commands.put("`forget`", MaintenanceBenchmark::measureErasure);
    commands.put(
        "`quarantine`",
        project ->
            runExpectingOutput(
                "0 records quarantined",
                project.copyImport(CARD_VIEWS).createCommand("quarantine")));
    commands.put(
        "`alerts --replay`, hourly",
        project ->
            runExpectingOutput(
                "firing",
                project
                    .copyImport(CARD_VIEWS)
                    .copyWithDefinition(CARD_VIEWS, text -> text + ALERT)
                    .createCommand("alerts", "--replay")));
    commands.put(
        "`freshness`",
        project ->
            runExpectingOutput(
                "count_60m",
                project
                    .copyImport(CARD_VIEWS)
                    .createCommand(
                        "freshness", project.getInputs().getQueryFile(), "--time", "ts")));
    for (var command : commands.entrySet()) {
      context.runReportingFailure(
          command.getKey(),
          () ->
              context.report.addComparison(
                  command.getKey(),
                  Measurement.ofTime(command.getValue().runOn(context.fullProject)),
                  "Tandem on a tenth",
                  Measurement.ofTime(command.getValue().runOn(context.tenthProject)),
                  11));
    }
  }

  private static Cost measureApply(BenchmarkProject project) throws Exception {
    ProjectDirectory edited =
        createPublishedCopy(project)
            .copyWithDefinition(
                List.of(
                    FeatureViewSpec.CARD,
                    FeatureViewSpec.createByCard(
                        "further",
                        FeatureSpec.createStandard("further_", List.of(Duration.ofDays(2))))),
                text -> text);
    Cost cost = runExpectingOutput("keep", edited.createCommand("apply"));
    verifyLookups(edited);
    return cost;
  }

  /** Erases a low-frequency card that is not in the sample that is verified afterwards. */
  private static Cost measureErasure(BenchmarkProject project) throws Exception {
    ProjectDirectory projectDirectory = createPublishedCopy(project);
    Cost cost =
        runExpectingOutput(
            "erased",
            projectDirectory.createCommand(
                "forget",
                "card",
                Workload.formatCardId(project.getInputs().workload().getCardCount() / 20)));
    verifyLookups(projectDirectory);
    return cost;
  }

  static ProjectDirectory createPublishedCopy(BenchmarkProject project) throws Exception {
    ProjectDirectory projectDirectory = project.copyImport(CARD_VIEWS);
    projectDirectory.runBatch();
    return projectDirectory;
  }

  private static void verifyLookups(ProjectDirectory projectDirectory) throws Exception {
    try (TandemServer server = TandemServer.start(projectDirectory)) {
      server.verifyLookups();
    }
  }

  private static Cost runExpectingOutput(String expectedText, Program program) throws Exception {
    Cost cost = program.run();
    Values.requireEqual(
        "whether " + program.getOutputFile() + " has '" + expectedText + "'",
        true,
        Files.readString(program.getOutputFile()).contains(expectedText));
    return cost;
  }
}
