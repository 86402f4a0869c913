package dev.tandem.features.expression;

import dev.tandem.features.expression.grammar.SqlBaseVisitor;
import dev.tandem.features.expression.grammar.SqlLexer;
import dev.tandem.features.expression.grammar.SqlParser.ArgumentsContext;
import dev.tandem.features.expression.grammar.SqlParser.BetweenTestContext;
import dev.tandem.features.expression.grammar.SqlParser.BoundContext;
import dev.tandem.features.expression.grammar.SqlParser.CallContext;
import dev.tandem.features.expression.grammar.SqlParser.CaseExpressionContext;
import dev.tandem.features.expression.grammar.SqlParser.ColumnContext;
import dev.tandem.features.expression.grammar.SqlParser.ComparisonContext;
import dev.tandem.features.expression.grammar.SqlParser.ConjunctionContext;
import dev.tandem.features.expression.grammar.SqlParser.DataTypeContext;
import dev.tandem.features.expression.grammar.SqlParser.ExpressionContext;
import dev.tandem.features.expression.grammar.SqlParser.FunctionNameContext;
import dev.tandem.features.expression.grammar.SqlParser.InTestContext;
import dev.tandem.features.expression.grammar.SqlParser.IntervalContext;
import dev.tandem.features.expression.grammar.SqlParser.IsTestContext;
import dev.tandem.features.expression.grammar.SqlParser.LikeTestContext;
import dev.tandem.features.expression.grammar.SqlParser.ListContext;
import dev.tandem.features.expression.grammar.SqlParser.LiteralContext;
import dev.tandem.features.expression.grammar.SqlParser.NegationContext;
import dev.tandem.features.expression.grammar.SqlParser.PredicateContext;
import dev.tandem.features.expression.grammar.SqlParser.ProductContext;
import dev.tandem.features.expression.grammar.SqlParser.SumContext;
import dev.tandem.features.expression.grammar.SqlParser.UnaryContext;
import dev.tandem.features.expression.grammar.SqlParser.UnitArgumentContext;
import dev.tandem.features.expression.grammar.SqlParser.UnitCallContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.tree.ParseTree;
import org.jspecify.annotations.Nullable;

/**
 * Converts ANTLR's parse tree to {@link SyntaxNode}s, and validates literals and function names.
 */
final class SyntaxTreeBuilder extends SqlBaseVisitor<SyntaxNode> {
  private final ScalarFunctionRegistry functions;
  private final boolean isPrefix;

  /**
   * Creates a builder.
   *
   * @param isPrefix whether it visits the input before a syntax error. A list is not an error
   *     there, since an unclosed parenthesis makes a call's arguments look like one.
   */
  SyntaxTreeBuilder(ScalarFunctionRegistry functions, boolean isPrefix) {
    this.isPrefix = isPrefix;
    this.functions = functions;
  }

  @Override
  public SyntaxNode visitExpression(ExpressionContext context) {
    return buildLeftAssociative(context);
  }

  @Override
  public SyntaxNode visitConjunction(ConjunctionContext context) {
    return buildLeftAssociative(context);
  }

  @Override
  public SyntaxNode visitSum(SumContext context) {
    return buildLeftAssociative(context);
  }

  @Override
  public SyntaxNode visitProduct(ProductContext context) {
    return buildLeftAssociative(context);
  }

  @Override
  public SyntaxNode visitNegation(NegationContext context) {
    SyntaxNode node = visit(context.predicate());
    for (int count = context.NOT().size(); count > 0; count--) {
      node = createOperator("not", node);
    }
    return node;
  }

  @Override
  public SyntaxNode visitPredicate(PredicateContext context) {
    return buildTest(visit(context.sum()), context.getChild(1));
  }

  @Override
  public SyntaxNode visitBound(BoundContext context) {
    return buildTest(visit(context.sum()), context.comparison());
  }

  @Override
  public SyntaxNode visitUnary(UnaryContext context) {
    SyntaxNode node = context.signs.isEmpty() ? visit(context.primary()) : buildSigned(context);
    return negateIf(context.NOT() != null, node);
  }

  @Override
  public SyntaxNode visitList(ListContext context) {
    List<SyntaxNode> values = visitOperands(context.arguments());
    if (values.size() > 1 && !isPrefix) {
      throw new ExpressionException(
          "A list of values can only follow 'in' or a function's name.", values.get(1).offset());
    }
    return values.getFirst();
  }

  /** The operands are the optional subject, pairs of condition and result, and the default. */
  @Override
  public SyntaxNode visitCaseExpression(CaseExpressionContext context) {
    List<SyntaxNode> operands = visitOperands(context);
    int offset = operands.getFirst().offset();
    if (context.ELSE() == null) {
      operands.add(Literals.ofNull(offset));
    }
    return new SyntaxNode.Operator("case", operands, offset);
  }

  @Override
  public SyntaxNode visitCall(CallContext context) {
    visit(context.functionName());
    ArgumentsContext arguments = context.arguments();
    return createFunction(
        context.getStart(),
        arguments == null ? List.of() : visitOperands(unwrapArguments(arguments)));
  }

  @Override
  public SyntaxNode visitFunctionName(FunctionNameContext context) {
    Token name = context.getStart();
    if (!functions.getNames().contains(Tokens.getLowerCaseText(name))) {
      throw FunctionErrors.createUnknownFunctionError(name, functions.getNames());
    }
    return new SyntaxNode.Name(name.getText(), name.getStartIndex());
  }

  @Override
  public SyntaxNode visitUnitCall(UnitCallContext context) {
    List<SyntaxNode> arguments = new ArrayList<>();
    if (context.unitArgument() != null) {
      arguments.add(visit(context.unitArgument()));
      arguments.addAll(visitOperands(context.arguments()));
    }
    return createFunction(context.getStart(), arguments);
  }

  @Override
  public SyntaxNode visitUnitArgument(UnitArgumentContext context) {
    int offset = context.getStart().getStartIndex();
    return new SyntaxNode.Keyword(
        TimeUnit.of(context.getStart().getText(), offset).toString(), offset);
  }

  @Override
  public SyntaxNode visitDataType(DataTypeContext context) {
    return Literals.parseDataType(context.name, context);
  }

  @Override
  public SyntaxNode visitInterval(IntervalContext context) {
    return Intervals.parse(context);
  }

  @Override
  public SyntaxNode visitLiteral(LiteralContext context) {
    Token token = context.getStart();
    int offset = token.getStartIndex();
    return switch (token.getType()) {
      case SqlLexer.NUMBER -> Literals.parseNumber(token);
      case SqlLexer.STRING -> Literals.parseString(token);
      case SqlLexer.NULL -> Literals.ofNull(offset);
      case SqlLexer.TIMESTAMP ->
          new SyntaxNode.Operator(
              "timestamp", List.of(Literals.parseString(context.getStop())), offset);
      default -> Literals.ofBoolean(token.getType() == SqlLexer.TRUE, offset);
    };
  }

  @Override
  public SyntaxNode visitColumn(ColumnContext context) {
    return new SyntaxNode.Name(context.getText(), context.getStart().getStartIndex());
  }

  private SyntaxNode buildLeftAssociative(ParserRuleContext context) {
    SyntaxNode left = visit(context.getChild(0));
    for (int index = 1; index < context.getChildCount(); index += 2) {
      String operator = context.getChild(index).getText().toLowerCase(Locale.ROOT);
      left = createOperator(operator, left, visit(context.getChild(index + 1)));
    }
    return left;
  }

  /** Returns {@code subject} with {@code test} applied, or unchanged if {@code test} is null. */
  private SyntaxNode buildTest(SyntaxNode subject, @Nullable ParseTree test) {
    return switch (test) {
      case null -> subject;
      case ComparisonContext comparison -> {
        String operator =
            switch (comparison.operator.getType()) {
              case SqlLexer.EQUAL -> "=";
              case SqlLexer.NOT_EQUAL -> "<>";
              default -> comparison.operator.getText();
            };
        yield buildOperator(operator, subject, comparison);
      }
      case IsTestContext is when is.value == null ->
          negateIf(is.NOT() == null, buildOperator("<=>", subject, is));
      case IsTestContext is ->
          negateIf(
              is.NOT() != null, createOperator("is " + Tokens.getLowerCaseText(is.value), subject));
      case InTestContext in ->
          negateIf(in.NOT() != null, buildOperator("in", subject, in.list().arguments()));
      case BetweenTestContext between ->
          negateIf(between.NOT() != null, buildOperator("between", subject, between));
      case LikeTestContext like ->
          negateIf(
              like.NOT() != null,
              buildOperator(Tokens.getLowerCaseText(like.operator), subject, like));
      default -> throw new IllegalArgumentException("Unknown test rule: " + test.getClass());
    };
  }

  /** Reduces consecutive signs to one, which becomes part of a number literal that follows. */
  private SyntaxNode buildSigned(UnaryContext context) {
    boolean negative = context.MINUS().size() % 2 == 1;
    Token operand = context.primary().getStart();
    if (operand.getType() != SqlLexer.NUMBER) {
      return createOperator(negative ? "-" : "+", visit(context.primary()));
    }
    CommonToken number =
        new CommonToken(SqlLexer.NUMBER, (negative ? "-" : "") + operand.getText());
    number.setStartIndex(context.signs.getFirst().getStartIndex());
    return Literals.parseNumber(number);
  }

  private SyntaxNode buildOperator(String name, SyntaxNode subject, ParserRuleContext context) {
    List<SyntaxNode> operands = visitOperands(context);
    operands.addFirst(subject);
    return new SyntaxNode.Operator(name, operands, subject.offset());
  }

  /** Returns a mutable list with a node for each child rule of {@code context}. */
  private List<SyntaxNode> visitOperands(ParserRuleContext context) {
    List<SyntaxNode> operands = new ArrayList<>();
    for (ParserRuleContext child : context.getRuleContexts(ParserRuleContext.class)) {
      operands.add(visit(child));
    }
    return operands;
  }

  /** Removes one pair of parentheses around all arguments, as in {@code pow((x, 2))}. */
  private static ArgumentsContext unwrapArguments(ArgumentsContext arguments) {
    ParseTree node = arguments;
    while (node.getChildCount() == 1) {
      node = node.getChild(0);
    }
    return node instanceof ListContext list ? list.arguments() : arguments;
  }

  private static SyntaxNode createFunction(Token name, List<SyntaxNode> arguments) {
    return new SyntaxNode.Function(Tokens.getLowerCaseText(name), arguments, name.getStartIndex());
  }

  private static SyntaxNode createOperator(String name, SyntaxNode... operands) {
    return new SyntaxNode.Operator(name, List.of(operands), operands[0].offset());
  }

  private static SyntaxNode negateIf(boolean negate, SyntaxNode node) {
    return negate ? createOperator("not", node) : node;
  }
}
