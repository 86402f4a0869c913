package dev.tandem.features.definition;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.expression.Expressions;
import dev.tandem.features.expression.ParsedAggregateCall;
import dev.tandem.features.plan.GateCheck;
import dev.tandem.features.value.InvalidValueException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Compiles one entry of a source's {@code gate}. */
final class GateReader {
  private GateReader() {}

  static GateCheck read(YamlNode check, ColumnResolver columns) {
    check.requireOnlyKeys("measure", "min", "max", "else");
    YamlNode measureNode = check.require("measure", "rows");
    ParsedAggregateCall call =
        measureNode.read(text ->
            text.matches("\\w+(\\(\\s*\\))?")
                ? new ParsedAggregateCall(text.replaceFirst("\\(.*", ""), List.of())
                : Expressions.parseCall(text));
    List<String> names = Arrays.stream(GateCheck.Measure.values()).map(String::valueOf).toList();
    if (!names.contains(call.function())) {
      throw measureNode.createError(
          "'"
              + call.function()
              + "' is not a measure. "
              + NameSuggestions.suggest(call.function(), names));
    }
    GateCheck.Measure measure = GateCheck.Measure.valueOf(call.function().toUpperCase(Locale.ROOT));
    if (!measure.acceptsArgumentCount(call.arguments().size())) {
      throw measureNode.createError(
          measure
              + (measure.acceptsArgumentCount(0)
                  ? " takes no column"
                  : " takes "
                      + (measure.acceptsArgumentCount(2) ? "columns" : "one column")
                      + ", as in "
                      + measure
                      + "(amount)"));
    }
    List<Expression> arguments =
        call.arguments().stream()
            .map(sql -> measureNode.read(_ -> columns.compileExpression(sql.strip())))
            .toList();
    if (measure == GateCheck.Measure.MEAN && !arguments.getFirst().type().isNumeric()) {
      throw measureNode.createError(
          "mean takes a number, and this is a "
              + arguments.getFirst().type()
              + ". Name another column");
    }
    Double min =
        check.find("min").map(bound -> bound.read(text -> parseBound(text, measure))).orElse(null);
    Double max =
        check.find("max").map(bound -> bound.read(text -> parseBound(text, measure))).orElse(null);
    if (min == null ? max == null : max != null && min > max) {
      throw check.createKeyError(
          check.name() + " needs a 'min', a 'max', or both with min below max");
    }
    return new GateCheck(
        check.getIdentifier(),
        measureNode.getText(),
        measure,
        arguments,
        min,
        max,
        check
            .find("else")
            .map(node -> SourceReader.readChoice(node, List.of("block", "warn")))
            .orElse("block")
            .equals("block"));
  }

  private static double parseBound(String text, GateCheck.Measure measure) {
    if (measure.isRatio()) {
      return text.equals("0") ? 0 : SourceReader.parsePercentage(text).doubleValue();
    }
    if (!text.matches("-?\\d{1,18}(\\.\\d+)?")) {
      throw new InvalidValueException(text, "is not a number");
    }
    return Double.parseDouble(text);
  }
}
