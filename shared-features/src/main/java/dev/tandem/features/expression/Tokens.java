package dev.tandem.features.expression;

import java.util.Locale;
import org.antlr.v4.runtime.Token;

/** Helpers for the tokens of {@link ExpressionLexer}. */
final class Tokens {
  private static final int MAX_QUOTED_LENGTH = 40;

  private Tokens() {}

  static String getLowerCaseText(Token token) {
    return token.getText().toLowerCase(Locale.ROOT);
  }

  /** Formats {@code token} for an error message. */
  static String quote(Token token) {
    if (token.getType() == Token.EOF) {
      return "the end";
    }
    String text = token.getText();
    return "'"
        + (text.length() > MAX_QUOTED_LENGTH ? text.substring(0, MAX_QUOTED_LENGTH) + "..." : text)
        + "'";
  }

  static ExpressionException createError(Token token, String reason) {
    return new ExpressionException(reason, token.getStartIndex());
  }
}
