package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;

import dev.tandem.features.value.Type;
import dev.tandem.features.value.Values;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The comparison operators, with {@code between} and {@code in}. */
final class Comparisons {
  private Comparisons() {}

  static TypedExpression bind(Invocation call) {
    return switch (call.name()) {
      case "in" -> bindIn(call);
      case "between" -> bindBetween(call);
      default -> bindComparison(call);
    };
  }

  private static TypedExpression bindComparison(Invocation call) {
    Type type = TypeCoercion.findComparisonType(call, call.arguments());
    TypedExpression left = call.convert(call.getArgument(0), type);
    TypedExpression right = call.convert(call.getArgument(1), type);
    if (call.name().equals("<=>")) {
      return TypedExpression.of(
          BOOLEAN,
          row -> Objects.equals(left.evaluator().evaluate(row), right.evaluator().evaluate(row)));
    }
    // Values of one type are normalized, so equal values are equal objects.
    NullPropagation.Binary<Object, Object> test =
        switch (call.name()) {
          case "=" -> Object::equals;
          case "<>" -> (a, b) -> !a.equals(b);
          case "<" -> (a, b) -> Values.compare(a, b) < 0;
          case "<=" -> (a, b) -> Values.compare(a, b) <= 0;
          case ">" -> (a, b) -> Values.compare(a, b) > 0;
          case ">=" -> (a, b) -> Values.compare(a, b) >= 0;
          default -> throw call.createError("is not an operator.");
        };
    return NullPropagation.bind(BOOLEAN, left, right, test);
  }

  private static TypedExpression bindBetween(Invocation call) {
    Evaluator subject = call.getArgument(0).evaluator();
    ComparisonOperand lowerBound = ComparisonOperand.of(call, 1);
    ComparisonOperand upperBound = ComparisonOperand.of(call, 2);
    return TypedExpression.of(
        BOOLEAN,
        row -> {
          Object value = subject.evaluate(row);
          Integer lowerOrder = lowerBound.compare(value, row);
          Integer upperOrder = upperBound.compare(value, row);
          if ((lowerOrder != null && lowerOrder < 0) || (upperOrder != null && upperOrder > 0)) {
            return false;
          }
          return (lowerOrder == null || upperOrder == null) ? null : Boolean.TRUE;
        });
  }

  private static TypedExpression bindIn(Invocation call) {
    Type type = TypeCoercion.findComparisonType(call, call.arguments());
    Evaluator subject = call.convert(call.getArgument(0), type).evaluator();
    List<TypedExpression> candidates = call.arguments().subList(1, call.getArgumentCount());
    Set<@Nullable Object> constants = new HashSet<>();
    candidates.stream()
        .filter(TypedExpression::isConstant)
        .forEach(expression -> constants.add(call.convert(expression, type).evaluateConstant()));
    Evaluator[] variables =
        call.convertAll(
            candidates.stream().filter(expression -> !expression.isConstant()).toList(), type);
    boolean containsNull = constants.contains(null);
    return TypedExpression.of(
        BOOLEAN,
        row -> {
          Object value = subject.evaluate(row);
          if (value == null) {
            return null;
          }
          if (constants.contains(value)) {
            return true;
          }
          boolean unknown = containsNull;
          for (Evaluator variable : variables) {
            Object candidate = variable.evaluate(row);
            if (value.equals(candidate)) {
              return true;
            }
            unknown |= candidate == null;
          }
          return unknown ? null : Boolean.FALSE;
        });
  }
}
