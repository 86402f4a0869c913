package dev.tandem.features.expression;

import dev.tandem.features.expression.grammar.SqlLexer;
import dev.tandem.features.expression.grammar.SqlParser.DataTypeContext;
import dev.tandem.features.expression.grammar.SqlParser.IntervalContext;
import dev.tandem.features.expression.grammar.SqlParser.IntervalPartContext;
import dev.tandem.features.expression.grammar.SqlParser.IsTestContext;
import dev.tandem.features.expression.grammar.SqlParser.ListContext;
import dev.tandem.features.expression.grammar.SqlParser.UnitArgumentContext;
import dev.tandem.features.expression.grammar.SqlParser.UnitCallContext;
import java.util.Deque;
import java.util.Set;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.TokenStream;
import org.jspecify.annotations.Nullable;

/** Translates ANTLR's recognition failures into messages that state the cause and the fix. */
final class SyntaxErrors {
  static final String YAML_HINT = "If YAML cut the expression at a comma, put it in quotes.";
  static final String AS_OUTSIDE_CAST = "'as' is only valid in a cast, as in cast(x as long).";

  private SyntaxErrors() {}

  /**
   * Returns the exception to report for {@code failure}.
   *
   * @param openTokens the unclosed {@code (} and {@code case} tokens, innermost first; modified
   */
  static ExpressionException translate(
      RecognitionException failure, TokenStream tokens, Deque<Token> openTokens) {
    Token token = failure.getOffendingToken();
    Token previous = tokens.get(Math.max(token.getTokenIndex() - 1, 0));
    ParserRuleContext context = (ParserRuleContext) failure.getCtx();
    Token start = context.getStart();
    return switch (context) {
      case IntervalContext _ -> Intervals.createError(start);
      case IntervalPartContext _ -> Intervals.createError(context.getParent().getStart());
      case DataTypeContext type -> {
        Literals.parseDataType(start, type);
        yield createMissingOperatorError(token);
      }
      case UnitCallContext _ when previous.getType() == SqlLexer.LEFT_PAREN ->
          createMissingUnitError(token, start);
      case UnitArgumentContext _ -> createMissingUnitError(start, context.getParent().getStart());
      case IsTestContext _ ->
          Tokens.createError(
              start,
              "'is' must be followed by null, true, false or distinct from. To compare, use = or"
                  + " <>.");
      case ListContext list when list.LEFT_PAREN() == null ->
          Tokens.createError(previous, "'in' needs a list in parentheses, as in x in (1, 2).");
      default -> {
        if (previous.getType() == SqlLexer.LEFT_PAREN
            || failure.getExpectedTokens().contains(SqlLexer.NUMBER)) {
          yield describeMissingOperand(token);
        }
        yield previous.getType() == SqlLexer.NOT
            ? Tokens.createError(
                previous, "After a value, write not in, not between, not like or is not null.")
            : describeTokenAfterOperand(token, tokens, openTokens);
      }
    };
  }

  static ExpressionException createMissingOperatorError(Token token) {
    return Tokens.createError(
        token,
        "An operator or a comma is missing before "
            + Tokens.quote(token)
            + ". Put a string in 'single quotes', and a name with spaces in `backticks`.");
  }

  static ExpressionException createUnclosedError(Token openToken) {
    return Tokens.createError(
        openToken,
        openToken.getType() == SqlLexer.CASE
            ? "This 'case' has no 'end'."
            : "This '(' is never closed. " + YAML_HINT);
  }

  private static ExpressionException createMissingUnitError(Token token, Token functionName) {
    return Tokens.createError(
        token, Tokens.quote(functionName) + " takes a unit such as hour, then two more arguments.");
  }

  private static ExpressionException describeMissingOperand(Token token) {
    if (token.getType() == Token.EOF && token.getTokenIndex() == 0) {
      return new ExpressionException("The expression is empty.", 0);
    }
    return token.getType() == SqlLexer.NOT
        ? createUnexpectedTokenError(token)
        : Tokens.createError(token, "A value is missing before " + Tokens.quote(token) + ".");
  }

  private static ExpressionException describeTokenAfterOperand(
      Token token, TokenStream tokens, Deque<Token> openTokens) {
    return switch (token.getType()) {
      case SqlLexer.IDENTIFIER ->
          Set.of("rlike", "regexp").contains(Tokens.getLowerCaseText(token))
              ? Tokens.createError(token, "Regular expressions are not supported. Use like.")
              : createMissingOperatorError(token);
      case SqlLexer.CASE,
          SqlLexer.COMPLEX_NAME,
          SqlLexer.DISTINCT,
          SqlLexer.FALSE,
          SqlLexer.FROM,
          SqlLexer.INTERVAL,
          SqlLexer.LEFT_PAREN,
          SqlLexer.NULL,
          SqlLexer.NUMBER,
          SqlLexer.STRING,
          SqlLexer.TIMESTAMP,
          SqlLexer.TIME_UNIT,
          SqlLexer.TRUE,
          SqlLexer.UNIT_FUNCTION ->
          createMissingOperatorError(token);
      default -> {
        if (openTokens.isEmpty() && token.getType() == SqlLexer.AS) {
          yield Tokens.createError(token, AS_OUTSIDE_CAST);
        }
        ExpressionException nestingError = findNestingError(token, tokens, openTokens);
        Token unexpected =
            token.getType() == Token.EOF ? tokens.get(token.getTokenIndex() - 1) : token;
        yield nestingError == null ? createUnexpectedTokenError(unexpected) : nestingError;
      }
    };
  }

  /**
   * Checks that parentheses and {@code case ... end} are balanced from {@code first} onward, since
   * a missing one often causes the unexpected token. Returns null if they are balanced.
   */
  private static @Nullable ExpressionException findNestingError(
      Token first, TokenStream tokens, Deque<Token> openTokens) {
    for (int index = first.getTokenIndex(); index < tokens.size(); index++) {
      Token token = tokens.get(index);
      int type = token.getType();
      Token openToken = openTokens.peek();
      boolean inCase = openToken != null && openToken.getType() == SqlLexer.CASE;
      if (type == SqlLexer.LEFT_PAREN || type == SqlLexer.CASE) {
        openTokens.push(token);
      } else if (openToken != null && type == (inCase ? SqlLexer.END : SqlLexer.RIGHT_PAREN)) {
        openTokens.pop();
      } else if (openToken != null && (type == SqlLexer.RIGHT_PAREN || type == Token.EOF)) {
        return createUnclosedError(openToken);
      } else if (type == SqlLexer.RIGHT_PAREN
          || (type == SqlLexer.END && index == first.getTokenIndex())) {
        // A later 'end' outside a case may be a column name.
        return Tokens.createError(
            token, "Unmatched " + Tokens.quote(token) + ". Check the parentheses.");
      }
    }
    return null;
  }

  private static ExpressionException createUnexpectedTokenError(Token token) {
    String hint =
        switch (Tokens.getLowerCaseText(token)) {
          case "case", "when", "then", "else", "end" -> "Write case when x > 0 then 1 else 0 end.";
          case "," -> "A comma separates arguments, or the values after 'in'.";
          case "between" -> "Write x between 1 and 9.";
          default ->
              "Check that each 'between' has its 'and', join comparisons with 'and' or 'or', and"
                  + " put one that is itself compared in parentheses.";
        };
    return Tokens.createError(token, "Syntax error at " + Tokens.quote(token) + ". " + hint);
  }
}
