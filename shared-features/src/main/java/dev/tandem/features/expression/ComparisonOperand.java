package dev.tandem.features.expression;

import dev.tandem.features.value.Type;
import dev.tandem.features.value.Values;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An operand that is compared with a call's first argument, the subject. The caller evaluates the
 * subject once, since one evaluation per comparison would be exponential in the nesting depth.
 */
record ComparisonOperand(Type subjectType, Type type, Evaluator evaluator, ZoneId zone) {
  static ComparisonOperand of(Invocation call, int index) {
    TypedExpression subject = call.getArgument(0);
    TypedExpression other = call.getArgument(index);
    Type type = TypeCoercion.findComparisonType(call, List.of(subject, other));
    return new ComparisonOperand(
        subject.type(), type, call.convert(other, type).evaluator(), call.zone());
  }

  /** Returns the order of {@code subject} relative to this operand, or null if either is null. */
  @Nullable Integer compare(@Nullable Object subject, @Nullable Object[] row) {
    Object left = subject == null ? null : Casts.convert(subject, subjectType, type, zone);
    if (left == null) {
      return null;
    }
    Object right = evaluator.evaluate(row);
    return right == null ? null : Values.compare(left, right);
  }

  boolean matches(@Nullable Object subject, @Nullable Object[] row) {
    Integer order = compare(subject, row);
    return order != null && order == 0;
  }
}
