package dev.tandem.features.plan;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.value.EvaluationError;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A check of the quality gate: bounds on one measure of a source's new records.
 *
 * @param text the measure as written in the definition
 * @param min inclusive; null if there is no lower bound
 * @param max inclusive; null if there is no upper bound
 * @param blocks whether a violation stops the batch run, rather than only warning
 */
public record GateCheck(
    String name,
    String text,
    Measure measure,
    List<Expression> arguments,
    @Nullable Double min,
    @Nullable Double max,
    boolean blocks) {
  /**
   * The statistic that is checked. All but the first two cover only the records that pass the row
   * checks.
   */
  public enum Measure {
    ROWS(0, 0),
    QUARANTINED(0, 0),
    NULL_RATE(1, 1),
    MEAN(1, 1),
    DRIFT(1, 1),
    DUPLICATES(1, 20),
    BACKWARDS(0, 20);

    private final int minArguments;
    private final int maxArguments;

    Measure(int minArguments, int maxArguments) {
      this.minArguments = minArguments;
      this.maxArguments = maxArguments;
    }

    public boolean acceptsArgumentCount(int argumentCount) {
      return argumentCount >= minArguments && argumentCount <= maxArguments;
    }

    public boolean isRatio() {
      return this == QUARANTINED || this == NULL_RATE;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Encodes the arguments' values for a source row.
   *
   * @param out a scratch buffer
   * @return null if an argument is null or fails
   */
  public byte @Nullable [] encodeKey(ByteWriter out, @Nullable Object[] row) {
    for (Expression argument : arguments) {
      Object value = argument.evaluate(row);
      if (value == null || value instanceof EvaluationError) {
        return null;
      }
      ValueCodec.writePresent(out, argument.type(), value);
    }
    return out.takeBytes();
  }

  /** Returns whether {@code value} is outside the bounds. A null value, not measured, never is. */
  public boolean isViolatedBy(@Nullable Double value) {
    return value != null && ((min != null && value < min) || (max != null && value > max));
  }

  /** Formats the bounds for a report, as in {@code at most 5%}. */
  public String formatBounds() {
    if (min == null) {
      return "at most " + formatValue(requireNonNull(max));
    }
    return max == null
        ? "at least " + formatValue(min)
        : formatValue(min) + " to " + formatValue(max);
  }

  /** Formats {@code value} to at least four significant digits, as a percentage for a ratio. */
  public String formatValue(double value) {
    BigDecimal number = BigDecimal.valueOf(value).movePointRight(measure.isRatio() ? 2 : 0);
    return number
            .round(new MathContext(Math.max(4, number.precision() - number.scale())))
            .stripTrailingZeros()
            .toPlainString()
        + (measure.isRatio() ? "%" : "");
  }
}
