package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;

import dev.tandem.features.value.Type;
import dev.tandem.features.value.Values;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** {@code case}, and the functions that select one of their arguments or test for null. */
final class Conditionals {

  private Conditionals() {}

  static void registerAll(ScalarFunctionRegistry.Builder registry) {
    registry.register("coalesce", Conditionals::bindCoalesce);
    registry.register("nvl", Conditionals::bindNvl);
    registry.register("ifnull", Conditionals::bindNvl);
    registry.register("nvl2", Conditionals::bindNvl2);
    registry.register("nullif", Conditionals::bindNullIf);
    registry.register("if", Conditionals::bindIf);
    registry.register("isnull", call -> bindNullTest(call, true));
    registry.register("isnotnull", call -> bindNullTest(call, false));
    registry.register("greatest", call -> bindExtremum(call, 1));
    registry.register("least", call -> bindExtremum(call, -1));
  }

  /**
   * The arguments are the optional subject, pairs of condition and result, and the default result.
   */
  static TypedExpression bindCase(Invocation call) {
    boolean hasSubject = call.getArgumentCount() % 2 == 0;
    int[] conditionIndexes =
        IntStream.iterate(hasSubject ? 1 : 0, i -> i < call.getArgumentCount() - 1, i -> i + 2)
            .toArray();
    List<TypedExpression> branches =
        Stream.concat(
                Arrays.stream(conditionIndexes).mapToObj(i -> call.getArgument(i + 1)),
                Stream.of(call.arguments().getLast()))
            .toList();
    Type type = TypeCoercion.findCommonType(call, branches);
    Evaluator[] results = call.convertAll(branches, type);
    if (hasSubject) {
      Evaluator subject = call.getArgument(0).evaluator();
      ComparisonOperand[] values =
          Arrays.stream(conditionIndexes)
              .mapToObj(i -> ComparisonOperand.of(call, i))
              .toArray(ComparisonOperand[]::new);
      return TypedExpression.of(
          type,
          row -> {
            Object value = subject.evaluate(row);
            int branch = 0;
            while (branch < values.length && !values[branch].matches(value, row)) {
              branch++;
            }
            return results[branch].evaluate(row);
          });
    }
    Evaluator[] conditions =
        Arrays.stream(conditionIndexes)
            .mapToObj(i -> call.getArgument(i, BOOLEAN).evaluator())
            .toArray(Evaluator[]::new);
    return TypedExpression.of(
        type,
        row -> {
          int branch = 0;
          while (branch < conditions.length
              && !(conditions[branch].evaluate(row) instanceof Boolean isTrue && isTrue)) {
            branch++;
          }
          return results[branch].evaluate(row);
        });
  }

  private static TypedExpression bindIf(Invocation call) {
    call.requireArgumentCount(3);
    return bindCase(call);
  }

  private static TypedExpression bindNvl(Invocation call) {
    call.requireArgumentCount(2);
    return bindCoalesce(call);
  }

  private static TypedExpression bindNvl2(Invocation call) {
    call.requireArgumentCount(3);
    List<TypedExpression> arguments =
        List.of(
            LogicalOperators.bindNullTest(call.getArgument(0), false),
            call.getArgument(1),
            call.getArgument(2));
    return bindCase(new Invocation(call.name(), arguments, call.offset(), call.zone()));
  }

  private static TypedExpression bindNullTest(Invocation call, boolean expectNull) {
    call.requireArgumentCount(1);
    return LogicalOperators.bindNullTest(call.getArgument(0), expectNull);
  }

  private static TypedExpression bindCoalesce(Invocation call) {
    call.requireArgumentCount(1, Invocation.UNBOUNDED);
    Type type = TypeCoercion.findCommonType(call, call.arguments());
    Evaluator[] candidates = call.convertAll(call.arguments(), type);
    return TypedExpression.of(
        type,
        row -> {
          for (Evaluator candidate : candidates) {
            Object value = candidate.evaluate(row);
            if (value != null) {
              return value;
            }
          }
          return null;
        });
  }

  private static TypedExpression bindNullIf(Invocation call) {
    call.requireArgumentCount(2);
    Evaluator subject = call.getArgument(0).evaluator();
    ComparisonOperand sentinel = ComparisonOperand.of(call, 1);
    return TypedExpression.of(
        call.getArgument(0).type(),
        row -> {
          Object value = subject.evaluate(row);
          return sentinel.matches(value, row) ? null : value;
        });
  }

  private static TypedExpression bindExtremum(Invocation call, int direction) {
    call.requireArgumentCount(2, Invocation.UNBOUNDED);
    Type type = TypeCoercion.findComparisonType(call, call.arguments());
    Evaluator[] candidates = call.convertAll(call.arguments(), type);
    return TypedExpression.of(
        type,
        row -> {
          Object extremum = null;
          for (Evaluator candidate : candidates) {
            Object value = candidate.evaluate(row);
            if (value != null
                && (extremum == null
                    || Integer.signum(Values.compare(value, extremum)) == direction)) {
              extremum = value;
            }
          }
          return extremum;
        });
  }
}
