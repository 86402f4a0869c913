package dev.tandem.benchmarks.project;

import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.Program;
import dev.tandem.benchmarks.process.ProgramFactory;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.InputFiles;
import dev.tandem.benchmarks.workload.ParquetQueries;
import dev.tandem.benchmarks.workload.Query;
import dev.tandem.benchmarks.workload.ReferenceModel;
import dev.tandem.benchmarks.workload.Values;
import dev.tandem.benchmarks.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Tandem project directory. Runs commands in it and tracks how many days of events it has
 * received.
 */
public final class ProjectDirectory {
  /** How many rows each check compares with the reference. */
  static final int SAMPLE_SIZE = 100;

  final ProgramFactory programs;
  final InputFiles inputs;
  final List<FeatureViewSpec> views;

  private final Path directory;
  private final Map<String, String> environment;
  private int day = Workload.DAYS;

  /** A verified training-set file and the cost of building it. */
  public record TrainingSet(Path file, Cost cost) {}

  public ProjectDirectory(
      ProgramFactory programs,
      InputFiles inputs,
      List<FeatureViewSpec> views,
      Map<String, String> environment)
      throws IOException {
    this.programs = programs;
    this.inputs = inputs;
    this.views = views;
    this.environment = environment;
    directory = programs.createDirectory("project");
    Files.writeString(directory.resolve("tandem.yaml"), FeatureViewSpec.formatDefinition(views));
  }

  /** Copies the state directory to a new project with the feature views {@code newViews}. */
  ProjectDirectory copy(List<FeatureViewSpec> newViews) throws IOException {
    ProjectDirectory copy = new ProjectDirectory(programs, inputs, newViews, environment);
    Directories.copy(getStateDirectory(), Files.createDirectory(copy.getStateDirectory()));
    return copy;
  }

  /**
   * Creates a copy with the feature views {@code newViews} and applies {@code edit} to its YAML.
   */
  public ProjectDirectory copyWithDefinition(
      List<FeatureViewSpec> newViews, UnaryOperator<String> edit) throws IOException {
    ProjectDirectory copy = copy(newViews);
    Files.writeString(
        copy.directory.resolve("tandem.yaml"),
        edit.apply(FeatureViewSpec.formatDefinition(newViews)));
    copy.day = day;
    return copy;
  }

  /** Writes {@code settings} to {@code tandem.properties}. */
  public ProjectDirectory writeSettings(String settings) throws IOException {
    Files.writeString(directory.resolve("tandem.properties"), settings);
    return this;
  }

  public Path getStateDirectory() {
    return directory.resolve(".tandem");
  }

  /** Returns the first day whose events the project has not received. */
  public int getNextDay() {
    return day;
  }

  public long getEventCount() {
    return inputs.workload().findFirstIndexAt(Workload.getMidnight(day));
  }

  public Program createCommand(String name, Object... arguments) {
    return programs.createTandemCommand(
        name,
        environment,
        Stream.concat(Stream.of(name, "-C", directory), Stream.of(arguments)).toArray());
  }

  /** Advances by {@code days} and returns the file of their events, which the caller must send. */
  public Path advanceDays(int days) throws IOException {
    day += days;
    return inputs.getJsonLines(day - days, day);
  }

  public Cost runBatch() throws IOException, InterruptedException {
    return createCommand("batch", "--as-of", Instant.ofEpochMilli(Workload.getMidnight(day))).run();
  }

  public TrainingSet buildTrainingSet() throws Exception {
    return buildTrainingSet(views);
  }

  /**
   * Builds a training set for the specified feature views and verifies it against the reference.
   */
  public TrainingSet buildTrainingSet(List<FeatureViewSpec> selectedViews) throws Exception {
    Path file = programs.createDirectory("training").resolve("features.parquet");
    List<String> names =
        selectedViews.stream()
            .flatMap(view -> view.features().stream())
            .map(FeatureSpec::name)
            .toList();
    Cost cost =
        createCommand(
                "training-set",
                inputs.getQueryFile(),
                "--time",
                "ts",
                "--out",
                file,
                "--features",
                String.join(",", names))
            .run();
    List<Query> queries =
        IntStream.range(0, SAMPLE_SIZE).mapToObj(inputs.workload()::generateQuery).toList();
    ParquetQueries.requireCount(file, inputs.workload().getQueryCount());
    Values.requireEqual(
        "the training set",
        computeExpected(selectedViews, queries),
        ParquetQueries.readFeatures(file, SAMPLE_SIZE));
    return new TrainingSet(file, cost);
  }

  List<Map<String, @Nullable Object>> computeExpected(
      List<FeatureViewSpec> selectedViews, List<Query> queries) {
    return ReferenceModel.computeValues(
        inputs.workload(), Workload.getMidnight(day), selectedViews, queries);
  }
}
