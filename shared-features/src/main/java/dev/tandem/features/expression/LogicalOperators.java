package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;

/** Three-valued logic, and the tests that are never null. */
final class LogicalOperators {
  private LogicalOperators() {}

  static TypedExpression bind(Invocation call) {
    if (call.name().equals("is null")) {
      return bindNullTest(call.getArgument(0), true);
    }
    Evaluator first = call.getArgument(0, BOOLEAN).evaluator();
    return TypedExpression.of(
        BOOLEAN,
        switch (call.name()) {
          case "not" ->
              row -> first.evaluate(row) instanceof Boolean value ? Boolean.valueOf(!value) : null;
          case "is true" -> row -> first.evaluate(row) instanceof Boolean value && value;
          case "is false" -> row -> first.evaluate(row) instanceof Boolean value && !value;
          default ->
              createConnective(
                  first, call.getArgument(1, BOOLEAN).evaluator(), call.name().equals("or"));
        });
  }

  static TypedExpression bindNullTest(TypedExpression expression, boolean expectNull) {
    Evaluator evaluator = expression.evaluator();
    return TypedExpression.of(BOOLEAN, row -> (evaluator.evaluate(row) == null) == expectNull);
  }

  private static Evaluator createConnective(
      Evaluator left, Evaluator right, Boolean shortCircuitValue) {
    return row -> {
      Object first = left.evaluate(row);
      if (shortCircuitValue.equals(first)) {
        return first;
      }
      Object second = right.evaluate(row);
      return first != null || shortCircuitValue.equals(second) ? second : null;
    };
  }
}
