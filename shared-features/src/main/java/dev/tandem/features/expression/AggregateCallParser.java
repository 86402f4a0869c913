package dev.tandem.features.expression;

import dev.tandem.features.expression.grammar.SqlLexer;
import java.util.ArrayList;
import java.util.List;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.TokenStream;

/** Splits a call at its top-level commas. Each argument keeps its original text, unparsed. */
final class AggregateCallParser {
  private AggregateCallParser() {}

  static ParsedAggregateCall parse(String sql) {
    TokenStream tokens = ExpressionLexer.tokenize(sql);
    Token name = tokens.LT(1);
    Token openToken = tokens.LT(2);
    if (!ExpressionLexer.isWord(name) || openToken.getType() != SqlLexer.LEFT_PAREN) {
      throw createNotSingleCallError(name);
    }
    tokens.seek(2);
    String function = Tokens.getLowerCaseText(name);
    if (tokens.LA(1) == SqlLexer.DISTINCT && startsOperand(tokens.LT(2))) {
      if (!function.equals("count")) {
        throw Tokens.createError(
            tokens.LT(1), "Only count takes 'distinct', as in count(distinct x).");
      }
      tokens.consume();
      function = "count_distinct";
    }
    List<String> arguments = new ArrayList<>();
    if (tokens.LA(1) != SqlLexer.RIGHT_PAREN) {
      arguments.add(readArgument(sql, tokens, openToken));
      while (tokens.LA(1) == SqlLexer.COMMA) {
        tokens.consume();
        arguments.add(readArgument(sql, tokens, openToken));
      }
    }
    if (tokens.LA(2) != Token.EOF) {
      throw createNotSingleCallError(tokens.LT(2));
    }
    return new ParsedAggregateCall(function, arguments);
  }

  private static boolean startsOperand(Token token) {
    return switch (token.getType()) {
      case SqlLexer.COMPLEX_NAME,
          SqlLexer.NUMBER,
          SqlLexer.STRING,
          SqlLexer.LEFT_PAREN,
          SqlLexer.MINUS,
          Token.EOF ->
          true;
      default -> ExpressionLexer.isWord(token);
    };
  }

  private static String readArgument(String sql, TokenStream tokens, Token openToken) {
    Token first = tokens.LT(1);
    int depth = 0;
    while (depth > 0 || (tokens.LA(1) != SqlLexer.COMMA && tokens.LA(1) != SqlLexer.RIGHT_PAREN)) {
      depth +=
          switch (tokens.LA(1)) {
            case Token.EOF -> throw SyntaxErrors.createUnclosedError(openToken);
            case SqlLexer.LEFT_PAREN -> 1;
            case SqlLexer.RIGHT_PAREN -> -1;
            default -> 0;
          };
      tokens.consume();
    }
    String text = sql.substring(first.getStartIndex(), tokens.LT(1).getStartIndex()).strip();
    if (text.isEmpty()) {
      throw Tokens.createError(first, "An argument is missing before " + Tokens.quote(first) + ".");
    }
    return text;
  }

  private static ExpressionException createNotSingleCallError(Token token) {
    return Tokens.createError(
        token,
        "An aggregate is one call, such as sum(amount). To compute with aggregates, define each as"
            + " a separate feature and combine them under 'derived'.");
  }
}
