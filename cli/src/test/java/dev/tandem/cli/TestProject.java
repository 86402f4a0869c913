package dev.tandem.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.Project;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;

/** A project directory whose commands run in the test's process. */
public record TestProject(Path directory) {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  /** Creates {@code directory}, and writes the definition and the lines of the settings file. */
  public static TestProject create(Path directory, String definition, String... settings)
      throws IOException {
    Files.createDirectories(directory);
    Files.writeString(directory.resolve("tandem.yaml"), definition);
    return new TestProject(directory).addSettings(settings);
  }

  /** Replaces each {@code target} in the definition's text. */
  public void editDefinition(String target, String replacement) throws IOException {
    Path file = directory.resolve("tandem.yaml");
    Files.writeString(file, Files.readString(file).replace(target, replacement));
  }

  /** Appends {@code lines} to the settings file; a later line overrides an earlier one. */
  public TestProject addSettings(String... lines) throws IOException {
    Files.write(
        directory.resolve(Settings.FILE_NAME),
        List.of(lines),
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
    return this;
  }

  /** Copies the directory as {@code cp -r} does. */
  public TestProject copyTo(Path target) throws IOException {
    copyRecursively(directory, target);
    return new TestProject(target);
  }

  public static void copyRecursively(Path source, Path target) throws IOException {
    try (Stream<Path> paths = Files.walk(source)) {
      for (Path path : paths.toList()) {
        Files.copy(path, target.resolve(source.relativize(path)));
      }
    }
  }

  public Workspace openWorkspace() {
    return new Workspace(directory, "test", Map.of());
  }

  public CommandResult tryRun(String command, Object... arguments) {
    return CommandResult.run(directory, command, arguments);
  }

  public String run(String command, Object... arguments) {
    return CommandResult.runSuccessfully(directory, command, arguments);
  }

  public JsonNode runAsJson(String command, Object... arguments) throws IOException {
    return MAPPER.readTree(
        run(command, Stream.concat(Arrays.stream(arguments), Stream.of("--json")).toArray()));
  }

  /** Sends JSON lines with {@code tandem send}, which creates the sources' topics. */
  public void send(String source, String... lines) throws IOException {
    run("send", source + "=" + Files.write(directory.resolve("sent.jsonl"), List.of(lines)));
  }

  /** Returns the training value of {@code feature} at time {@code at} for each of {@code keys}. */
  public List<Long> getTrainingValues(String feature, String at, String keyColumn, String... keys)
      throws IOException {
    Path rows =
        Files.write(
            directory.resolve("rows.csv"),
            Stream.concat(
                    Stream.of(keyColumn + ",at"), Arrays.stream(keys).map(key -> key + "," + at))
                .toList());
    Path output = directory.resolve("training.jsonl");
    run("training-set", rows, "--features", feature, "--out", output);
    List<Long> values = new ArrayList<>();
    for (String line : Files.readAllLines(output)) {
      values.add(MAPPER.readTree(line).get(feature).asLong());
    }
    return values;
  }

  /** Reads a source's raw table with Spark SQL, in offset order. */
  public List<Row> readRawTable(String source) {
    Project project = openWorkspace().openProject();
    try (SparkRuntime sparkRuntime = SparkRuntime.createLocal(project, _ -> {})) {
      return sparkRuntime
          .getSession()
          .read()
          .format("delta")
          .load(project.lake().getLayout().getRawTable(project.plan().getSource(source)).toString())
          .orderBy("offset")
          .collectAsList();
    }
  }

  /** Sends JSON lines to the only source, and returns once lookups include them. */
  public void sendAndWait(String... lines) throws IOException {
    run("send", "--wait", Files.write(directory.resolve("sent.jsonl"), List.of(lines)));
  }
}
