package dev.tandem.runtime;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs a {@code tandem} command in a child process, so that Spark does not share a heap with a
 * server.
 *
 * @param commandLine see {@link ServiceGroup#startScheduler}
 */
record ChildCommandRunner(
    Workspace workspace, List<String> commandLine, ProgressListener progress) {
  /**
   * Runs a command on the definition of {@code project}, even if the file was edited since, and
   * reports its output once it has ended. An interrupt kills it.
   *
   * @return whether the command succeeded
   */
  boolean runCommand(Project project, List<String> arguments)
      throws IOException, InterruptedException {
    Path scratch = project.createScratchDirectory();
    Path definition =
        Files.writeString(scratch.resolve(DefinitionCompiler.FILE_NAME), project.plan().text());
    Path output = scratch.resolve("output");
    List<String> command = new ArrayList<>(commandLine);
    command.addAll(arguments);
    command.addAll(
        List.of("-C", workspace.getDirectory().toString(), "--definition", definition.toString()));
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    Process process = builder.start();
    try {
      boolean succeeded = process.waitFor() == 0;
      Files.readAllLines(output).forEach(line -> progress.onProgress("batch: " + line));
      if (!succeeded) {
        progress.onProgress("The batch run failed.");
      }
      return succeeded;
    } finally {
      process.destroyForcibly();
      LocalFiles.delete(scratch);
    }
  }
}
