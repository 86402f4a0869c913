package dev.tandem.features.definition;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.expression.Scope;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.plan.RowCheck;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.features.window.Durations;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;

/** Compiles one entry of {@code sources}. */
final class SourceReader {
  private static final long DEFAULT_ID_HORIZON = 3 * Micros.DAY;
  private static final BigDecimal DEFAULT_MAX_MALFORMED = new BigDecimal("0.01");

  private SourceReader() {}

  static Source read(YamlNode source, String project, ZoneId zone) {
    String name = source.getIdentifier();
    source.requireOnlyKeys(
        "topic",
        "format",
        "time",
        "id",
        "id_horizon",
        "arrival",
        "columns",
        "checks",
        "gate",
        "max_malformed",
        "csv");
    String format =
        source
            .find("format")
            .map(node -> readChoice(node, Source.FORMATS))
            .orElse(Source.JSON_FORMAT);
    List<Field> fields =
        source.requireEntries("columns", "{card: string, ts: timestamp}").stream()
            .map(SourceReader::readField)
            .toList();
    ColumnResolver columns = new ColumnResolver(new Scope(fields, zone));
    return new Source(
        name,
        source
            .find("topic")
            .map(topic -> topic.read(SourceReader::parseTopic))
            .orElse(project + "." + name),
        format,
        columns.scope(),
        columns.compileTime(source.require("time", "ts")),
        source.find("arrival").map(columns::compileTime).orElse(null),
        source.find("id").map(columns::resolveSlots).orElse(List.of()),
        source
            .find("id_horizon")
            .map(horizon -> horizon.read(Durations::parse))
            .orElse(DEFAULT_ID_HORIZON),
        source.findEntries("checks").stream().map(check -> readRowCheck(check, columns)).toList(),
        source.findEntries("gate").stream().map(check -> GateReader.read(check, columns)).toList(),
        source
            .find("max_malformed")
            .map(ratio -> ratio.read(SourceReader::parsePercentage))
            .orElse(DEFAULT_MAX_MALFORMED),
        source.find("csv").map(SourceReader::readCsvSettings).orElse(CsvSettings.DEFAULT));
  }

  static Field readField(YamlNode entry) {
    return entry.read(type -> Field.declare(entry.name(), type));
  }

  private static RowCheck readRowCheck(YamlNode check, ColumnResolver columns) {
    check.requireOnlyKeys("expect", "else");
    String action =
        check
            .find("else")
            .map(node -> readChoice(node, List.of("quarantine", "warn", "block")))
            .orElse("quarantine");
    return new RowCheck(
        check.getIdentifier(),
        columns.compileCondition(check.require("expect", "amount > 0")),
        RowCheck.Action.valueOf(action.toUpperCase(Locale.ROOT)));
  }

  private static CsvSettings readCsvSettings(YamlNode csv) {
    csv.requireOnlyKeys("delimiter", "decimal");
    return new CsvSettings(
        csv.find("delimiter").map(text -> text.read(SourceReader::parseDelimiter)).orElse(null),
        csv.find("decimal")
            .map(mark -> readChoice(mark, List.of(".", ",")).charAt(0))
            .orElse(null));
  }

  private static Character parseDelimiter(String text) {
    if (text.equals("tab")) {
      return '\t';
    }
    if (text.length() != 1 || text.equals("\"")) {
      throw new InvalidValueException(
          text, "is not a delimiter. Write one character, as in \";\", or tab");
    }
    return text.charAt(0);
  }

  static String readChoice(YamlNode node, List<String> choices) {
    if (!choices.contains(node.getText())) {
      throw node.createError(
          "'"
              + node.name()
              + "' cannot be '"
              + node.getText()
              + "'. "
              + NameSuggestions.suggest(node.getText(), choices));
    }
    return node.getText();
  }

  private static String parseTopic(String text) {
    if (!text.matches("(?!\\.\\.?$)[A-Za-z0-9._-]{1,249}")) {
      throw new InvalidValueException(
          text,
          "cannot name a Kafka topic. Use up to 249 letters, digits, dots, hyphens and"
              + " underscores");
    }
    return text;
  }

  static BigDecimal parsePercentage(String text) {
    if (!text.matches("(100|\\d{1,2}(\\.\\d+)?)%")) {
      throw new InvalidValueException(text, "is not a percentage. Write 0% to 100%, as in 0.5%");
    }
    return new BigDecimal(text.substring(0, text.length() - 1)).movePointLeft(2);
  }
}
