package dev.tandem.cli;

import dev.tandem.batch.lake.ValidationSummary;
import dev.tandem.features.codec.Json;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.file.RecordFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses {@code [SOURCE=]FILE} arguments, and formats the validation of those files. */
final class SourceFiles {
  private static final Pattern SOURCE_PREFIX =
      Pattern.compile("([A-Za-z][A-Za-z0-9_]*)=(.+)", Pattern.DOTALL);

  /** An argument's source, and the text after any {@code SOURCE=}. */
  record Argument(Source source, String value) {}

  private SourceFiles() {}

  /** Returns the files by source name, in argument order, with directories and globs expanded. */
  static Map<String, List<Path>> resolveFiles(Plan plan, List<String> arguments) {
    Map<String, List<Path>> files = new LinkedHashMap<>();
    for (String argument : arguments) {
      Argument parsed = parseArgument(plan, argument);
      files
          .computeIfAbsent(parsed.source().name(), _ -> new ArrayList<>())
          .addAll(RecordFiles.expand(parsed.value()));
    }
    return files;
  }

  /** {@code SOURCE=} is optional with one source, and an existing path is never split. */
  static Argument parseArgument(Plan plan, String argument) {
    Matcher named = SOURCE_PREFIX.matcher(argument);
    if (named.matches() && !Files.exists(Path.of(argument))) {
      return new Argument(plan.getSource(named.group(1)), named.group(2));
    }
    if (plan.sources().size() > 1) {
      throw new UsageException(
          "The project has several sources, so say whose file this is, as in "
              + plan.sources().getFirst().name()
              + "="
              + argument
              + ".");
    }
    return new Argument(plan.sources().getFirst(), argument);
  }

  static Map<String, @Nullable Object> toJson(ValidationSummary validation) {
    return Json.createObject(
        "records", validation.getRecordCount(),
        "quarantined", validation.getQuarantinedCount(),
        "faults",
            validation.getFailures().stream()
                .map(fault ->
                    Json.createObject(
                        "what",
                        fault.description(),
                        "action",
                        fault.action().name().toLowerCase(Locale.ROOT),
                        "records",
                        fault.recordCount(),
                        "examples",
                        fault.examples()))
                .toList(),
        "empty_columns", validation.listEmptyColumns());
  }
}
