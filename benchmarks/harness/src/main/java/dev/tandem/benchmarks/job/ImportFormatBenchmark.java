package dev.tandem.benchmarks.job;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.project.BenchmarkProject;
import dev.tandem.benchmarks.project.ProjectDirectory;
import dev.tandem.benchmarks.report.CommandCost;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.InputFiles;
import dev.tandem.benchmarks.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Compares importing the same events from each file format with importing JSON Lines. */
final class ImportFormatBenchmark {
  private ImportFormatBenchmark() {}

  static void run(BenchmarkContext context) throws Exception {
    InputFiles inputs = context.tenthProject.getInputs();
    Map<String, Path> files = new LinkedHashMap<>();
    files.put("csv", inputs.getHistoryAs("csv", "FORMAT csv"));
    files.put("csv_gz", inputs.getHistoryAs("csv.gz", "FORMAT csv, COMPRESSION gzip"));
    files.put("json_array", inputs.getHistoryAs("json", "FORMAT json, ARRAY true"));
    files.put("parquet", inputs.getParquet(0, Workload.DAYS));
    files.put(
        "delta",
        writeDeltaTable(
            context.programs.createDirectory("delta"), inputs.getParquet(0, Workload.DAYS)));

    // Each format is a source, so that one training set checks them all.
    List<FeatureViewSpec> views =
        files.keySet().stream()
            .map(name ->
                new FeatureViewSpec(
                    name,
                    name,
                    false,
                    0,
                    FeatureSpec.createStandard(name + "_", List.of(Duration.ofDays(7)))))
            .toList();
    ProjectDirectory projectDirectory =
        new ProjectDirectory(context.programs, inputs, views, Map.of());
    Map<String, Cost> costs = new LinkedHashMap<>();
    for (var file : files.entrySet()) {
      costs.put(
          file.getKey(),
          projectDirectory.createCommand("import", file.getKey() + "=" + file.getValue()).run());
    }
    projectDirectory.buildTrainingSet();
    CommandCost jsonLinesCost =
        context.measureWithStartUp(context.tenthProject, BenchmarkProject::getImportCost);
    for (var cost : costs.entrySet()) {
      context.report.addComparison(
          "import of `" + cost.getKey() + "`",
          new CommandCost(cost.getValue(), jsonLinesCost.startUp()),
          "JSON Lines",
          jsonLinesCost,
          10);
    }
  }

  /** Writes a Delta table with one commit, which adds a copy of {@code parquet}. */
  private static Path writeDeltaTable(Path table, Path parquet) throws IOException {
    ObjectMapper json = new ObjectMapper();
    List<Map<String, Object>> fields = new ArrayList<>();
    for (String column :
        List.of("id string", "card string", "merchant string", "amount double", "ts long")) {
      String[] parts = column.split(" ", -1);
      fields.add(
          Map.of("name", parts[0], "type", parts[1], "nullable", true, "metadata", Map.of()));
    }
    String schema = json.writeValueAsString(Map.of("type", "struct", "fields", fields));
    Files.writeString(
        Files.createDirectory(table.resolve("_delta_log")).resolve("0".repeat(20) + ".json"),
        """
        {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
        {"metaData": {"id": "payments", "format": {"provider": "parquet", "options": {}}, \
        "schemaString": %s, "partitionColumns": [], "configuration": {}}}
        {"add": {"path": "part.parquet", "partitionValues": {}, "size": %s, \
        "modificationTime": 0, "dataChange": true}}
        """
            .formatted(
                json.writeValueAsString(schema),
                Files.size(Files.copy(parquet, table.resolve("part.parquet")))));
    return table;
  }
}
