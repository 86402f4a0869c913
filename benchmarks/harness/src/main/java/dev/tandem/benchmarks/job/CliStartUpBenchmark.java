package dev.tandem.benchmarks.job;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.benchmarks.peer.Empty;
import dev.tandem.benchmarks.process.Program;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.project.TandemServer;
import dev.tandem.benchmarks.report.Measurement;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Query;
import dev.tandem.benchmarks.workload.Values;
import dev.tandem.benchmarks.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Compares the commands that start no engine with an empty Java program. */
final class CliStartUpBenchmark {
  private static final int RUNS = 10;

  private CliStartUpBenchmark() {}

  static void run(BenchmarkContext context) throws Exception {
    ProjectDirectory project =
        new ProjectDirectory(
            context.programs,
            context.smallProject.getInputs(),
            List.of(FeatureViewSpec.CARD),
            Map.of());
    Measurement empty =
        Measurement.ofTime(context.programs.createBareJavaCommand(Empty.class).measureMean(RUNS));
    compareWithBaseline(
        context,
        "`--help`",
        context.programs.createTandemCommand("help", Map.of(), "--help"),
        empty);
    compareWithBaseline(context, "`validate`", project.createCommand("validate"), empty);
    try (TandemServer server = TandemServer.start(project)) {
      project
          .createCommand(
              "send", "--wait", context.smallProject.getInputs().getJsonLines(0, Workload.DAYS))
          .run();
      server.verifyLookups();
      Query query = new Query(Workload.formatCardId(0), Workload.getMidnight(Workload.DAYS));
      Program get =
          project.createCommand(
              "get",
              FeatureViewSpec.CARD.name(),
              query.card(),
              "--at",
              Instant.ofEpochMilli(query.ts()),
              "--json");
      get.run();
      Values.requireEqual(
          "get",
          server.client().fetchValues(List.of(FeatureViewSpec.CARD), List.of(query)).getFirst(),
          new ObjectMapper().readValue(get.getOutputFile().toFile(), Map.class).get("values"));
      compareWithBaseline(context, "`get`", get, empty);
    }
  }

  private static void compareWithBaseline(
      BenchmarkContext context, String job, Program command, Measurement empty) throws Exception {
    context.report.addComparison(
        job, Measurement.ofTime(command.measureMean(RUNS)), "an empty Java program", empty, 10);
  }
}
