package dev.tandem.freshness;

import dev.tandem.features.value.Micros;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The distance between a feature's refreshed values and its live values.
 *
 * @param mean the mean absolute difference of the numeric pairs; if there are none, the ratio of
 *     pairs that differ
 * @param normalizedMean the mean difference in standard deviations of the live values. A differing
 *     pair that is not numeric, such as one with a null, counts as 1
 */
record ValueDistance(double mean, double normalizedMean) {
  static ValueDistance computeDistance(List<@Nullable Object> live, List<@Nullable Object> batch) {
    double deviation = computeStandardDeviation(live);
    double sum = 0;
    long numericPairCount = 0;
    double normalizedSum = 0;
    for (int i = 0; i < live.size(); i++) {
      double distance = Math.abs(toDouble(live.get(i)) - toDouble(batch.get(i)));
      if (Double.isNaN(distance)) {
        normalizedSum += Objects.equals(live.get(i), batch.get(i)) ? 0 : 1;
      } else {
        sum += distance;
        numericPairCount++;
        normalizedSum += deviation > 0 ? distance / deviation : Math.signum(distance);
      }
    }
    return new ValueDistance(
        numericPairCount > 0 ? sum / (double) numericPairCount : normalizedSum / live.size(),
        normalizedSum / live.size());
  }

  /**
   * Returns the population standard deviation of the numeric {@code values}; NaN if there are none.
   */
  static double computeStandardDeviation(List<@Nullable Object> values) {
    double[] numbers =
        values.stream()
            .mapToDouble(ValueDistance::toDouble)
            .filter(number -> !Double.isNaN(number))
            .toArray();
    double mean = Arrays.stream(numbers).average().orElse(Double.NaN);
    return Math.sqrt(
        Arrays.stream(numbers)
            .map(number -> (number - mean) * (number - mean))
            .average()
            .orElse(Double.NaN));
  }

  /**
   * Converts {@code value} to a double: a timestamp to epoch seconds, and a non-numeric value to
   * NaN.
   */
  static double toDouble(@Nullable Object value) {
    return switch (value) {
      case Number number -> number.doubleValue();
      case Instant time -> (double) Micros.of(time) / Micros.SECOND;
      case null, default -> Double.NaN;
    };
  }
}
