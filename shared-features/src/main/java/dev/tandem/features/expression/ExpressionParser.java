package dev.tandem.features.expression;

import dev.tandem.features.expression.grammar.SqlParser;
import java.util.ArrayDeque;
import java.util.Deque;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.misc.ParseCancellationException;

/**
 * Extends the generated parser to stop at the first error and to enforce the size limits, which
 * bound the recursion depth of parsing, compilation and evaluation.
 */
final class ExpressionParser extends SqlParser {
  private static final int MAX_DEPTH = 32;
  private static final int MAX_OPERATORS = 500;

  /** The unclosed {@code (} and {@code case} tokens, innermost first. */
  private final Deque<Token> openTokens = new ArrayDeque<>();

  private int operatorCount;

  ExpressionParser(String sql) {
    super(ExpressionLexer.tokenize(sql));
    removeErrorListeners();
    setErrorHandler(new BailErrorStrategy());
    getInterpreter().setPredictionMode(PredictionMode.SLL);
  }

  /**
   * Parses {@code sql} into a syntax tree.
   *
   * @throws ExpressionException if {@code sql} is malformed, exceeds a limit or calls a function
   *     that is not in {@code functions}
   */
  static SyntaxNode parse(String sql, ScalarFunctionRegistry functions) {
    ExpressionParser parser = new ExpressionParser(sql);
    try {
      return new SyntaxTreeBuilder(functions, /* isPrefix= */ false)
          .visit(parser.standaloneExpression().expression());
    } catch (ParseCancellationException e) {
      if (!(e.getCause() instanceof RecognitionException failure)) {
        throw e;
      }
      validateParsedPrefix(
          (ParserRuleContext) failure.getCtx(),
          new SyntaxTreeBuilder(functions, /* isPrefix= */ true));
      throw SyntaxErrors.translate(failure, parser.getTokenStream(), parser.openTokens);
    }
  }

  /**
   * Visits the complete subtrees before a syntax error, whose errors take precedence. For {@code
   * count(*)}, the error is then about {@code count} and not about the {@code *}.
   */
  private static void validateParsedPrefix(ParserRuleContext context, SyntaxTreeBuilder builder) {
    if (context.getParent() != null) {
      validateParsedPrefix(context.getParent(), builder);
    }
    for (ParserRuleContext child : context.getRuleContexts(ParserRuleContext.class)) {
      if (child.exception == null) {
        builder.visit(child);
      }
    }
  }

  @Override
  public Token consume() {
    Token token = getCurrentToken();
    trackDepth(token);
    if (isOperator(token.getType()) && ++operatorCount > MAX_OPERATORS) {
      throw Tokens.createError(
          token,
          "The expression has more than "
              + MAX_OPERATORS
              + " operators. To test for many values, use x in (1, 2).");
    }
    return super.consume();
  }

  private void trackDepth(Token token) {
    int rule = getContext().getRuleIndex();
    if (rule != RULE_list
        && rule != RULE_call
        && rule != RULE_unitCall
        && rule != RULE_caseExpression) {
      return;
    }
    if (token.getType() == LEFT_PAREN || token.getType() == CASE) {
      if (openTokens.size() == MAX_DEPTH) {
        throw Tokens.createError(
            token, "The expression is nested more than " + MAX_DEPTH + " deep. Simplify it.");
      }
      openTokens.push(token);
    } else if (token.getType() == RIGHT_PAREN || token.getType() == END) {
      openTokens.pop();
    }
  }

  /** Returns whether the current token, of type {@code type}, counts toward the operator limit. */
  private boolean isOperator(int type) {
    return switch (getContext().getRuleIndex()) {
      case RULE_expression,
          RULE_conjunction,
          RULE_negation,
          RULE_comparison,
          RULE_sum,
          RULE_product ->
          true;
      case RULE_inTest, RULE_betweenTest, RULE_likeTest -> type != NOT;
      case RULE_isTest -> type == IS;
      case RULE_unary -> {
        // Consecutive signs are one operator, or part of the number that follows.
        int nextType = getTokenStream().LA(2);
        yield type == NOT || (nextType != PLUS && nextType != MINUS && nextType != NUMBER);
      }
      default -> false;
    };
  }
}
