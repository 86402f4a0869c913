package dev.tandem.storage;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a project's {@code tandem.yaml} from the local file system. */
public final class DefinitionFile {
  private DefinitionFile() {}

  /**
   * Reads and compiles {@code file}.
   *
   * @throws UsageException if the file is missing, is not UTF-8, or is not a valid definition
   */
  public static Plan load(Path file) {
    try {
      return DefinitionCompiler.compile(file.toString(), Files.readString(file));
    } catch (NoSuchFileException _) {
      throw new UsageException(
          "There is no "
              + file
              + ". Name the project's directory with -C, or start one with 'tandem init'.");
    } catch (IOException e) {
      throw new UsageException(
          "Cannot read "
              + file
              + " as UTF-8 text ("
              + e
              + "). Check its permissions and encoding.");
    }
  }
}
