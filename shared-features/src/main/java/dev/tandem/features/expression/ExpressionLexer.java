package dev.tandem.features.expression;

import dev.tandem.features.expression.grammar.SqlLexer;
import dev.tandem.features.expression.grammar.SqlParser;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.Token;

/**
 * Extends the generated lexer to reject error tokens. The text of each token is unquoted and
 * unescaped by Spark's rules, and its start index counts UTF-16 units instead of code points.
 */
final class ExpressionLexer extends SqlLexer {
  private static final int MAX_LENGTH = 20_000;
  private static final Pattern ESCAPE_OR_DOUBLED_QUOTE =
      Pattern.compile(
          "\\\\(u\\p{XDigit}{4}|U00(?:0\\p{XDigit}|10)\\p{XDigit}{4}|[01][0-7]{2})|\\\\(.)|''|\"\"",
          Pattern.DOTALL);
  private static final Pattern BACKTICK_QUOTED = Pattern.compile("`((?:[^`]++|``)*+)`");

  private final String sql;
  private int previousType;
  private int previousCodePointIndex;
  private int previousOffset;

  private ExpressionLexer(String sql) {
    super(CharStreams.fromString(sql));
    this.sql = sql;
  }

  /**
   * Returns all tokens of {@code sql}, ending with {@link Token#EOF}.
   *
   * @throws ExpressionException if {@code sql} is too long or has an invalid token
   */
  static CommonTokenStream tokenize(String sql) {
    if (sql.length() > MAX_LENGTH) {
      throw new ExpressionException(
          "The expression is longer than " + MAX_LENGTH + " characters. Shorten it.", 0);
    }
    CommonTokenStream tokens = new CommonTokenStream(new ExpressionLexer(sql));
    tokens.fill();
    return tokens;
  }

  /** Returns whether {@code token} is a keyword or an unquoted name without dots. */
  static boolean isWord(Token token) {
    return token.getType() >= AND && token.getType() <= IDENTIFIER;
  }

  static boolean isKeyword(String text) {
    Token token = new SqlLexer(CharStreams.fromString(text)).nextToken();
    return isWord(token) && token.getType() != IDENTIFIER && token.getText().equals(text);
  }

  @Override
  public Token nextToken() {
    CommonToken token = (CommonToken) super.nextToken();
    int offset =
        sql.offsetByCodePoints(previousOffset, token.getStartIndex() - previousCodePointIndex);
    previousCodePointIndex = token.getStartIndex();
    previousOffset = offset;
    token.setText(decodeText(token.getType(), token.getText(), offset));
    token.setStartIndex(offset);
    if (token.getType() == WHEN && previousType == CASE) {
      token.setType(SqlParser.LEADING_WHEN);
    }
    previousType = token.getType();
    return token;
  }

  private String decodeText(int type, String text, int offset) {
    return switch (type) {
      case EOF -> "";
      case STRING ->
          ESCAPE_OR_DOUBLED_QUOTE
              .matcher(text.substring(1, text.length() - 1))
              .replaceAll(match -> Matcher.quoteReplacement(unescape(match, text.charAt(0))));
      case COMPLEX_NAME ->
          BACKTICK_QUOTED
              .matcher(text)
              .replaceAll(match -> Matcher.quoteReplacement(match.group(1).replace("``", "`")));
      case COMMENT_START ->
          throw new ExpressionException(
              "An expression cannot contain a comment. Use a YAML comment, or write '- -' for two"
                  + " signs.",
              offset);
      case UNCLOSED_QUOTE -> throw createUnclosedQuoteError(offset);
      case INCOMPLETE_NAME -> {
        int end = offset + text.length();
        throw sql.startsWith("`", end)
            ? createUnclosedQuoteError(end)
            : new ExpressionException("A name is missing after '.'.", end);
      }
      case INVALID_CHARACTER ->
          throw new ExpressionException(
              "Unexpected character '" + text + "'. " + getCharacterHint(text), offset);
      default -> text;
    };
  }

  private static String unescape(MatchResult match, char quote) {
    String code = match.group(1);
    if (code != null) {
      return Character.toString(
          Character.isDigit(code.charAt(0))
              ? Integer.parseInt(code, 8)
              : Integer.parseInt(code.substring(1), 16));
    }
    String escaped = match.group(2);
    if (escaped == null) {
      return match.group().charAt(0) == quote ? String.valueOf(quote) : match.group();
    }
    return switch (escaped) {
      case "0" -> "\0";
      case "b" -> "\b";
      case "n" -> "\n";
      case "r" -> "\r";
      case "t" -> "\t";
      case "Z" -> "\032";
      case "%", "_" -> match.group();
      default -> escaped;
    };
  }

  private ExpressionException createUnclosedQuoteError(int offset) {
    return new ExpressionException(
        "This " + sql.charAt(offset) + " is never closed. " + SyntaxErrors.YAML_HINT, offset);
  }

  private static String getCharacterHint(String character) {
    return switch (character) {
      case "&", "|", "!" -> "Write conditions with and, or and not.";
      case "^" -> "For a power, write pow(x, y).";
      case "[" -> "Write element_at(x, 1) for an element, and x in (1, 2) for a list.";
      case ":" -> "For a cast, write cast(x as long).";
      default ->
          "Put a string in 'single quotes', and a name with special characters in `backticks`.";
    };
  }
}
