package dev.tandem.features.aggregate;

import java.math.BigDecimal;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Linear interpolation between the values around rank {@code fraction * (count - 1)}, rounded once.
 */
final class PercentileInterpolation {
  private PercentileInterpolation() {}

  static @Nullable Double interpolate(
      BigDecimal fraction, long count, LongFunction<Object> valueAtRank) {
    if (count == 0) {
      return null;
    }
    BigDecimal rank = fraction.multiply(BigDecimal.valueOf(count - 1));
    long lowerRank = rank.longValue();
    BigDecimal weight = rank.subtract(BigDecimal.valueOf(lowerRank));
    BigDecimal value = toBigDecimal(valueAtRank.apply(lowerRank));
    if (weight.signum() > 0) {
      value =
          value.add(
              toBigDecimal(valueAtRank.apply(lowerRank + 1)).subtract(value).multiply(weight));
    }
    return value.doubleValue() + 0.0;
  }

  private static BigDecimal toBigDecimal(Object number) {
    return switch (number) {
      case Long integer -> BigDecimal.valueOf(integer);
      case Double real -> new BigDecimal(real);
      default -> (BigDecimal) number;
    };
  }
}
