package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.STRING;
import static dev.tandem.features.value.Type.Simple.TIMESTAMP;

import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Type-checks a syntax tree bottom-up, builds its evaluator and folds its constant subexpressions.
 */
final class ExpressionCompiler {
  private final Scope scope;
  private final ScalarFunctionRegistry functions;
  private final FieldResolver resolver;
  private final Set<Integer> slots = new TreeSet<>();

  private ExpressionCompiler(Scope scope, ScalarFunctionRegistry functions) {
    this.functions = functions;
    this.scope = scope;
    this.resolver = FieldResolver.of(scope);
  }

  static Expression compile(SyntaxNode node, Scope scope, ScalarFunctionRegistry functions) {
    ExpressionCompiler compiler = new ExpressionCompiler(scope, functions);
    TypedExpression expression = compiler.compileNode(node);
    return new CompiledExpression(
        expression.type(),
        expression.evaluator(),
        Collections.unmodifiableSet(compiler.slots),
        new NormalFormWriter(compiler.resolver).write(node));
  }

  private TypedExpression compileNode(SyntaxNode node) {
    TypedExpression expression =
        switch (node) {
          case SyntaxNode.Name name -> compileColumn(resolver.resolveSlot(name));
          case SyntaxNode.Literal literal -> literal.expression();
          case SyntaxNode.Function function -> compileFunction(function);
          case SyntaxNode.Operator operator -> compileOperator(operator);
          case SyntaxNode.Keyword _ ->
              throw new ExpressionException(SyntaxErrors.AS_OUTSIDE_CAST, node.offset());
          case SyntaxNode.Interval _ ->
              throw new ExpressionException(
                  "An interval can only be added to a timestamp or subtracted from one, as in ts -"
                      + " interval 5 minutes.",
                  node.offset());
        };
    return expression.withOffset(node.offset());
  }

  private TypedExpression compileColumn(int slot) {
    slots.add(slot);
    return TypedExpression.of(scope.fields().get(slot).type(), row -> row[slot]);
  }

  private TypedExpression compileFunction(SyntaxNode.Function function) {
    List<SyntaxNode> arguments = function.arguments();
    if (function.isCast()) {
      if (arguments.size() != 2 || !(arguments.getLast() instanceof SyntaxNode.Keyword type)) {
        throw new ExpressionException("Write a cast as in cast(x as long).", function.offset());
      }
      return Casts.cast(
          compileNode(arguments.getFirst()), Field.declare("", type.text()).type(), scope.zone());
    }
    List<TypedExpression> compiledOperands = new ArrayList<>();
    for (SyntaxNode argument : arguments) {
      compiledOperands.add(
          compiledOperands.isEmpty() && argument instanceof SyntaxNode.Keyword unit
              ? TypedExpression.ofLiteral(STRING, unit.text())
              : compileNode(argument));
    }
    Invocation call =
        new Invocation(function.name(), compiledOperands, function.offset(), scope.zone());
    return foldIfConstant(call, functions.get(function.name()).bind(call));
  }

  private TypedExpression compileOperator(SyntaxNode.Operator operator) {
    String name = operator.name();
    List<SyntaxNode> operands = operator.operands();
    if (operands.size() == 2 && (name.equals("+") || name.equals("-"))) {
      if (operands.getLast() instanceof SyntaxNode.Interval interval) {
        return compileIntervalAddition(name, operands.getFirst(), interval);
      }
      if (name.equals("+") && operands.getFirst() instanceof SyntaxNode.Interval interval) {
        return compileIntervalAddition(name, operands.getLast(), interval);
      }
    }
    List<TypedExpression> compiledOperands = new ArrayList<>();
    for (SyntaxNode operand : operands) {
      compiledOperands.add(compileNode(operand));
    }
    Invocation call = new Invocation(name, compiledOperands, operator.offset(), scope.zone());
    return foldIfConstant(
        call,
        switch (name) {
          case "+", "-" ->
              compiledOperands.size() == 1
                  ? Arithmetic.bindSign(call)
                  : Arithmetic.bindBinary(call);
          case "*", "/", "%", "div" -> Arithmetic.bindBinary(call);
          case "and", "or", "not", "is null", "is true", "is false" -> LogicalOperators.bind(call);
          case "case" -> Conditionals.bindCase(call);
          case "like", "ilike" -> LikePattern.bind(call);
          case "||" -> StringFunctions.bindConcat(call);
          case "timestamp" -> call.getArgument(0, TIMESTAMP);
          default -> Comparisons.bind(call);
        });
  }

  private TypedExpression compileIntervalAddition(
      String sign, SyntaxNode time, SyntaxNode.Interval interval) {
    ZoneId zone = scope.zone();
    Invocation call =
        new Invocation(sign + " interval", List.of(compileNode(time)), time.offset(), zone);
    long amount = sign.equals("-") ? -interval.amount() : interval.amount();
    TimeUnit unit = interval.unit();
    return foldIfConstant(
        call,
        NullPropagation.bind(
            TIMESTAMP,
            call.getArgument(0, TIMESTAMP),
            (Instant start) -> unit.addInterval(amount, start, zone)));
  }

  private static TypedExpression foldIfConstant(Invocation call, TypedExpression result) {
    return call.arguments().stream().allMatch(TypedExpression::isConstant)
        ? result.foldConstant()
        : result;
  }

  private record CompiledExpression(Type type, Evaluator evaluator, Set<Integer> slots, String sql)
      implements Expression {
    @Override
    public @Nullable Object evaluate(@Nullable Object[] row) {
      return evaluator.evaluate(row);
    }

    @Override
    public String toString() {
      return sql;
    }
  }
}
