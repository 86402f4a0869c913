package dev.tandem.freshness;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ValueDistanceTest {
  @Test
  void dividesTheMeanDifferenceByTheStandardDeviationOfTheLiveValues() {
    // The live values have a standard deviation of 2, and the differences are 1 and 5.
    assertThat(ValueDistance.computeDistance(List.of(2L, 6L), List.of(3L, 1L)))
        .isEqualTo(new ValueDistance(3, 1.5));
  }

  @Test
  void countsAValueThatIsNullOnOneSideAsOneStandardDeviation() {
    // The rows contribute 1 / 2, 1, 0 and 1 standard deviations.
    assertThat(
            ValueDistance.computeDistance(
                Arrays.asList(2L, 6L, null, null), Arrays.asList(3L, null, null, 9L)))
        .isEqualTo(new ValueDistance(1, 0.625));
  }

  @Test
  void countsAnyDifferenceFromAConstantAsOneStandardDeviation() {
    assertThat(ValueDistance.computeDistance(List.of(5.0, 5.0), List.of(5.0, 105.0)))
        .isEqualTo(new ValueDistance(50, 0.5));
  }

  @Test
  void usesTheMismatchRatioForValuesThatAreNotNumbers() {
    assertThat(
            ValueDistance.computeDistance(List.of("a", "b", "c", "d"), List.of("a", "b", "c", "x")))
        .isEqualTo(new ValueDistance(0.25, 0.25));
    assertThat(ValueDistance.computeStandardDeviation(List.of("a", "b"))).isNaN();
  }

  @Test
  void measuresTimestampsInSeconds() {
    assertThat(
            ValueDistance.computeDistance(
                List.of(Instant.ofEpochSecond(100), Instant.ofEpochSecond(160)),
                List.of(Instant.ofEpochSecond(100), Instant.ofEpochSecond(130))))
        .isEqualTo(new ValueDistance(15, 0.5));
  }
}
