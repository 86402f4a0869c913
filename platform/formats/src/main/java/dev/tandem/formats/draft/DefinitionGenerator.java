package dev.tandem.formats.draft;

import static dev.tandem.formats.draft.DefinitionEscaping.escapeComment;
import static dev.tandem.formats.draft.DefinitionEscaping.escapeIdentifier;
import static dev.tandem.formats.draft.DefinitionEscaping.escapeYaml;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.TimestampFormat;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Generates the text of an initial {@code tandem.yaml}. The static methods are thread-safe. */
public final class DefinitionGenerator {
  private static final int COMMENT_COLUMN = 36;
  private static final String ZONE_COMMENT = "for times without an offset, and for day boundaries";
  private static final String FOOTER =
      """
      # Windows: sliding 5m, tumbling 1h, hopping 10m every 5m, current 1d, session 30m, lifetime.
      # Aggregates: count, count_distinct, sum, avg, min, max, stddev, first, last, median, and more.
      # A feature may also have a filter (where: ...), or be computed once a day (refresh: 1d).
      """;

  private final StringBuilder text = new StringBuilder();
  private final FileProfiler profiler;
  private final ColumnRoles roles;

  private DefinitionGenerator(FileProfiler profiler, ColumnRoles roles) {
    this.profiler = profiler;
    this.roles = roles;
  }

  /** Calls {@link #fromSample(String, Path, String, String)} with no time pattern. */
  public static String fromSample(String projectName, Path textFile, String displayName) {
    return fromSample(projectName, textFile, displayName, null);
  }

  /**
   * Returns a definition that can import {@code textFile}, which is CSV or JSON.
   *
   * @param displayName the file's name in messages and comments, which also names the source
   * @param timePattern the event time's format, as inside {@code timestamp(...)}; null to detect it
   * @throws UsageException if the file has no records, or no unambiguous event time
   */
  public static String fromSample(
      String projectName, Path textFile, String displayName, @Nullable String timePattern) {
    FileProfiler profiler =
        new FileProfiler(textFile, timePattern == null ? null : parseTimeFormat(timePattern));
    if (profiler.getReadableCount() == 0) {
      throw new UsageException(
          displayName
              + ": there is no record to learn from. Give a CSV file whose rows have as many cells"
              + " as its header, or JSON with one object a record.");
    }
    DefinitionGenerator generator =
        new DefinitionGenerator(profiler, ColumnRoles.choose(profiler, displayName, timePattern));
    String source = DefinitionEscaping.toName(getBaseName(displayName), "events");
    generator.writeHeader(projectName, displayName);
    generator.writeSource(source);
    generator.writeView(source);
    return generator.text + FOOTER;
  }

  /** Returns a template definition, for a project with no sample file. */
  public static String createTemplate(String projectName) {
    return """
    # Describe your events and features here, then run: tandem validate
    name: %s
    timezone: UTC                       # %s

    sources:
      events:
        time: ts                        # when the event happened: a column or an expression
        id: event_id                    # records with one id count once
        columns:                        # string, long, double, decimal(p,s), boolean or timestamp
          event_id: string
          user_id: string
          amount: double
          ts: timestamp
        checks:
          positive_amount: {expect: amount > 0, else: quarantine}

    views:
      by_user:
        source: events
        key: [user_id]                  # what the features describe; [] for one global value
        features:
          events_1h: {agg: count(*), window: sliding 1h}
          amount_sum_7d: {agg: sum(amount), window: sliding 7d}
    """
            .formatted(escapeYaml(DefinitionEscaping.toProjectName(projectName)), ZONE_COMMENT)
        + FOOTER;
  }

  private static TimestampFormat parseTimeFormat(String pattern) {
    try {
      return TimestampFormat.of(pattern.strip());
    } catch (InvalidValueException e) {
      throw new UsageException("--time-format " + e.getReason() + ".");
    }
  }

  private static String getBaseName(String file) {
    return file.replaceFirst("/+$", "").replaceFirst("(?s).*/", "").replaceFirst("(?s)\\..*", "");
  }

  private void writeHeader(String projectName, String file) {
    writeLine(
        "# Drafted from " + escapeComment(file) + ". The types, the time and the key are guesses.",
        "");
    writeLine("# Check them, then run: tandem validate", "");
    writeLine("name: " + escapeYaml(DefinitionEscaping.toProjectName(projectName)), "");
    writeLine("timezone: UTC", ZONE_COMMENT);
  }

  private void writeSource(String source) {
    text.append("\nsources:\n");
    writeLine("  " + escapeYaml(source) + ":", "");
    writeLine(
        "    time: " + escapeYaml(escapeIdentifier(roles.time().getName())),
        "when the event happened: a column or an expression");
    roles
        .findId()
        .ifPresentOrElse(
            id ->
                writeLine("    id: " + escapeYaml(id.getName()), "records with one id count once"),
            () -> writeLine("    # id: COLUMN", "if set, records with one id count once"));
    if (profiler.hasDecimalCommas()) {
      writeLine("    csv: {decimal: \",\"}", "the file writes numbers as 1.234,56");
    }
    if (roles.malformedCount() * 100 >= profiler.getRecordCount()) {
      writeLine(
          "    max_malformed: "
              + Math.min(100, roles.malformedCount() * 100 / profiler.getRecordCount() + 1)
              + "%",
          String.format(
              Locale.ROOT,
              "%d of the file's %d records do not parse or have no time",
              roles.malformedCount(),
              profiler.getRecordCount()));
    }
    writeLine("    columns:", "string, long, double, decimal(p,s), boolean or timestamp");
    for (InferredColumn column : roles.columns()) {
      String type = column.declaration();
      // Outside braces, a colon needs quotes only before a space.
      boolean plain = type.matches("[\\w()/.:, -]+") && !type.contains(": ");
      writeLine(
          "      " + escapeYaml(column.getName()) + ": " + (plain ? type : escapeYaml(type)),
          column.remark());
    }
    if (profiler.isIncomplete()) {
      writeLine("      # The file has other fields, such as lists. They are kept in the lake.", "");
    }
  }

  private void writeView(String source) {
    Optional<String> key = roles.findKey().map(InferredColumn::getName);
    text.append("\nviews:\n");
    writeLine(
        "  "
            + key.map(name -> "by_" + DefinitionEscaping.toName(name, "key")).orElse("overall")
            + ":",
        "");
    writeLine("    source: " + escapeYaml(source), "");
    writeLine(
        "    key: [" + key.map(DefinitionEscaping::escapeYaml).orElse("") + "]",
        "what the features describe; [] for one global value");
    writeLine("    features:", "");
    writeFeature("events_1d", "count(*)", "1d");
    writeFeature("events_30d", "count(*)", "30d");
    roles
        .findMeasure()
        .ifPresent(column -> {
          String name = DefinitionEscaping.toName(column.getName(), "value");
          writeFeature(name + "_sum_7d", "sum(" + escapeIdentifier(column.getName()) + ")", "7d");
          writeFeature(name + "_avg_30d", "avg(" + escapeIdentifier(column.getName()) + ")", "30d");
        });
    roles
        .findCategory()
        .ifPresent(column -> {
          String name = DefinitionEscaping.toName(column.getName(), "category");
          writeFeature(
              name + "_last_30d", "last(" + escapeIdentifier(column.getName()) + ")", "30d");
        });
  }

  /**
   * Appends a feature. Its name must differ from every column's, because the file may also be used
   * as training rows.
   */
  private void writeFeature(String preferredName, String aggregate, String length) {
    String name = preferredName;
    while (roles.columns().stream().map(InferredColumn::getName).anyMatch(name::equalsIgnoreCase)) {
      name += "_feature";
    }
    writeLine(
        "      %s: {agg: %s, window: sliding %s}".formatted(name, escapeYaml(aggregate), length),
        "");
  }

  private void writeLine(String content, String remark) {
    text.append(content);
    if (!remark.isEmpty()) {
      text.repeat(' ', Math.max(2, COMMENT_COLUMN - content.length()));
      text.append("# ").append(escapeComment(remark));
    }
    text.append('\n');
  }
}
