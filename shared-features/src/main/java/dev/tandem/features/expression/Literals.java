package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;
import static dev.tandem.features.value.Type.Simple.DOUBLE;
import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.expression.grammar.SqlParser.DataTypeContext;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.tree.TerminalNode;

/** Converts the tokens of literals and data types to syntax nodes. */
final class Literals {
  private static final Pattern NUMBER = Pattern.compile("(-?[\\d.]+)(e[+-]?\\d{1,3})?(l|d|bd)?");
  private static final List<String> TYPES =
      List.of("string", "long", "double", "decimal", "boolean", "timestamp");

  private Literals() {}

  static SyntaxNode ofNull(int offset) {
    return new SyntaxNode.Literal(TypedExpression.NULL, "null", offset);
  }

  static SyntaxNode ofBoolean(boolean value, int offset) {
    return new SyntaxNode.Literal(
        TypedExpression.ofLiteral(BOOLEAN, value), String.valueOf(value), offset);
  }

  static SyntaxNode parseString(Token token) {
    String escaped = token.getText().replace("\\", "\\\\").replace("'", "\\'");
    return new SyntaxNode.Literal(
        TypedExpression.ofLiteral(STRING, token.getText()),
        "'" + escaped + "'",
        token.getStartIndex());
  }

  static SyntaxNode parseNumber(Token token) {
    Matcher matcher = NUMBER.matcher(Tokens.getLowerCaseText(token));
    if (!matcher.matches()) {
      throw Tokens.createError(
          token,
          Tokens.quote(token)
              + " is not a number. Write a duration as in interval 5 minutes, and put a name that"
              + " starts with a digit in `backticks`.");
    }
    String exponent = Objects.requireNonNullElse(matcher.group(2), "");
    String suffix = Objects.requireNonNullElse(matcher.group(3), exponent.isEmpty() ? "" : "d");
    String digits = matcher.group(1) + exponent;
    if (suffix.equals("d")) {
      double value = Double.parseDouble(digits) + 0.0;
      if (Double.isInfinite(value)) {
        throw Tokens.createError(token, Tokens.quote(token) + " is too large for a double.");
      }
      return new SyntaxNode.Literal(
          TypedExpression.ofLiteral(DOUBLE, value), value + "D", token.getStartIndex());
    }
    BigDecimal value = new BigDecimal(digits);
    if (!digits.contains(".")
        && !suffix.equals("bd")
        && value.toBigInteger().bitLength() < Long.SIZE) {
      long longValue = value.longValue();
      boolean fitsInt = suffix.isEmpty() && longValue == (int) longValue;
      return new SyntaxNode.Literal(
          fitsInt
              ? TypedExpression.ofIntLiteral(longValue)
              : TypedExpression.ofLiteral(LONG, longValue),
          longValue + (fitsInt ? "" : "L"),
          token.getStartIndex());
    }
    if (suffix.equals("l")) {
      throw Tokens.createError(
          token, Tokens.quote(token) + " does not fit a long. Remove the suffix L.");
    }
    return createDecimal(value.setScale(Math.max(0, value.scale())), token);
  }

  private static SyntaxNode createDecimal(BigDecimal value, Token token) {
    int precision = Math.max(value.precision(), value.scale());
    if (precision > Type.Decimal.MAX_PRECISION) {
      throw Tokens.createError(
          token,
          Tokens.quote(token) + " has more than 38 digits. Write it as a double, as in 1e40.");
    }
    return new SyntaxNode.Literal(
        TypedExpression.ofLiteral(new Type.Decimal(precision, value.scale()), value),
        value.toPlainString() + (value.scale() == 0 ? "BD" : ""),
        token.getStartIndex());
  }

  /**
   * Parses the type of a cast.
   *
   * @param name the token after {@code as}
   * @param context the type with its parameters; incomplete after a syntax error
   */
  static SyntaxNode parseDataType(Token name, DataTypeContext context) {
    String lowerName = Tokens.getLowerCaseText(name);
    String type =
        switch (lowerName) {
          case "bigint", "int", "integer" -> "long";
          case "decimal", "numeric", "dec" -> parseDecimalType(name, context);
          case "string", "long", "double", "boolean", "timestamp" -> lowerName;
          case "date" ->
              throw Tokens.createError(name, "There is no date type. Use date_trunc('day', x).");
          default ->
              throw Tokens.createError(
                  name,
                  "A cast needs a type, not "
                      + Tokens.quote(name)
                      + ". "
                      + NameSuggestions.suggest(name.getText(), TYPES));
        };
    if (context.getChildCount() > 1 && !type.startsWith("decimal")) {
      throw SyntaxErrors.createMissingOperatorError(
          context.getChild(TerminalNode.class, 1).getSymbol());
    }
    return new SyntaxNode.Keyword(type, name.getStartIndex());
  }

  private static String parseDecimalType(Token name, DataTypeContext context) {
    if (context.getChildCount() == 1) {
      return "decimal(10,0)";
    }
    try {
      if (context.exception == null) {
        int scale = context.scale == null ? 0 : Integer.parseInt(context.scale.getText());
        return new Type.Decimal(Integer.parseInt(context.precision.getText()), scale).toString();
      }
    } catch (NumberFormatException | InvalidValueException _) {
      // Reported below, with an example.
    }
    throw Tokens.createError(
        name,
        "A decimal has a precision of 1 to 38 digits and a scale of at most its precision, as in"
            + " decimal(12,2).");
  }
}
