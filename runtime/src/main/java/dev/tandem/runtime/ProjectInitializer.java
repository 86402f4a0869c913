package dev.tandem.runtime;

import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.plan.Plan;
import dev.tandem.formats.draft.DefinitionGenerator;
import dev.tandem.formats.file.FileFormat;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.file.RecordFiles;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes the first definition file of a project. */
public final class ProjectInitializer {
  private static final int MAX_NAME_LENGTH = 100;

  private ProjectInitializer() {}

  /**
   * Writes the definition file of {@code workspace}, named after its directory.
   *
   * @param sample a file, directory or glob whose first file gives the columns; null for a template
   * @param timeFormat the format of the sample's event times; null to detect it
   * @return the compiled definition
   * @throws UsageException if the file exists, or the sample cannot be read
   */
  public static Plan writeDefinition(
      Workspace workspace,
      @Nullable String sample,
      @Nullable String timeFormat,
      ProgressListener progress) {
    Path definition = workspace.getDefinitionFile();
    if (Files.exists(definition)) {
      throw new UsageException(
          definition + " exists already. Remove it first, or name another directory with -C.");
    }
    String text =
        sample == null
            ? DefinitionGenerator.createTemplate(deriveProjectName(workspace))
            : generateFromSample(
                workspace, RecordFiles.expand(sample).getFirst(), timeFormat, progress);
    Plan plan = DefinitionCompiler.compile(text);
    LocalFiles.replace(definition, file -> Files.writeString(file, text));
    return plan;
  }

  private static String deriveProjectName(Workspace workspace) {
    String name =
        String.valueOf(workspace.getDirectory().getFileName())
            .replaceAll("[^A-Za-z0-9_-]+", "-")
            .replaceFirst("^[^A-Za-z]+", "");
    return name.isEmpty() || name.length() > MAX_NAME_LENGTH ? "features" : name;
  }

  private static String generateFromSample(
      Workspace workspace, Path file, @Nullable String timeFormat, ProgressListener progress) {
    String name = deriveProjectName(workspace);
    String fileName = String.valueOf(file.getFileName());
    if (!FileFormat.of(file).isColumnar()) {
      return DefinitionGenerator.fromSample(name, file, fileName, timeFormat);
    }
    // Reading a columnar file needs a project for its scratch directory, so use the template's.
    Project project =
        workspace.openProject(
            DefinitionCompiler.compile(DefinitionGenerator.createTemplate(name)),
            workspace.getLocalLake());
    FileReadSchema schema =
        new FileReadSchema(List.of(), Set.of(), CsvSettings.DEFAULT, ZoneOffset.UTC);
    try (SparkRuntime spark = SparkRuntime.createLocal(project, progress::onProgress);
        InputFile input = InputFile.of(spark, project, file, schema)) {
      return DefinitionGenerator.fromSample(name, input.getTextFile(), fileName, timeFormat);
    }
  }
}
