package dev.tandem.features.expression;

import dev.tandem.features.expression.grammar.SqlParser.IntervalContext;
import dev.tandem.features.expression.grammar.SqlParser.IntervalPartContext;
import java.util.List;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.ParseCancellationException;

/** Evaluates interval literals, such as {@code interval 5 minutes} and {@code interval '1 day'}. */
final class Intervals {
  private Intervals() {}

  static SyntaxNode parse(IntervalContext context) {
    try {
      List<IntervalPartContext> parts =
          context.STRING() == null
              ? context.intervalPart()
              : new ExpressionParser(context.STRING().getText())
                  .standaloneInterval()
                  .intervalPart();
      return sumParts(parts, context.getStart());
    } catch (ArithmeticException
        | NumberFormatException
        | ExpressionException
        | ParseCancellationException _) {
      throw createError(context.getStart());
    }
  }

  static ExpressionException createError(Token keyword) {
    return Tokens.createError(
        keyword,
        "Write an interval with integer amounts and units, as in interval 1 hour 30 minutes. Years"
            + " and months need a separate interval.");
  }

  private static SyntaxNode sumParts(List<IntervalPartContext> parts, Token keyword) {
    TimeUnit baseUnit = TimeUnit.of(parts.getFirst().unit.getText(), 0).getBaseUnit();
    long total = 0;
    for (IntervalPartContext part : parts) {
      TimeUnit unit = TimeUnit.of(part.unit.getText(), 0);
      if (unit.getBaseUnit() != baseUnit) {
        throw createError(keyword);
      }
      long amount = Long.parseLong(part.amount.getText().strip());
      long size = part.MINUS() == null ? unit.getSizeInBaseUnits() : -unit.getSizeInBaseUnits();
      total = Math.addExact(total, Math.multiplyExact(amount, size));
    }
    return new SyntaxNode.Interval(total, baseUnit, keyword.getStartIndex());
  }
}
