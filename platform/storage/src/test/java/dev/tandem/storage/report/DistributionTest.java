package dev.tandem.storage.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tandem.storage.document.JsonDocuments;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DistributionTest {
  @Test
  void isIndependentOfOrderAndPartitioningAndApproximatesQuantiles() {
    Random random = new Random(1);
    for (double scale : new double[] {1e-6, 1, 1e9}) {
      List<Double> values =
          Stream.generate(() -> scale * (1_000 + 5 * random.nextGaussian()))
              .limit(3_000)
              .collect(Collectors.toCollection(ArrayList::new));
      Distribution expected = createDistribution(values);
      Collections.shuffle(values, random);
      assertThat(
              createDistribution(values.subList(0, 50))
                  .merge(createDistribution(values.subList(50, 3_000))))
          .isEqualTo(expected);
      Collections.sort(values);
      assertThat(expected.getQuantile(0.9)).isCloseTo(values.get(2_700), within(scale / 2));
      RunReport report =
          new RunReport(
              1, 0, 0, 1, Map.of(), Map.of("f", new RunReport.FeatureStatistics(expected, null)));
      assertThat(JsonDocuments.parse(JsonDocuments.toBytes(report), RunReport.class, ""))
          .isEqualTo(report);
    }
    assertThat(createDistribution(Arrays.asList(-2.5, null, 0L, 7L)).getQuantile(0))
        .isEqualTo(-2.5);
  }

  @Test
  void driftIsThePopulationStabilityIndex() {
    List<String> even = IntStream.range(0, 1_000).mapToObj(i -> i < 500 ? "a" : "b").toList();
    List<String> skewed = IntStream.range(0, 1_000).mapToObj(i -> i < 800 ? "a" : "b").toList();
    assertThat(createDistribution(skewed).computeDrift(createDistribution(even)))
        .isCloseTo(0.3 * Math.log(0.8 / 0.5) - 0.3 * Math.log(0.2 / 0.5), within(1e-12));
    assertThat(createDistribution(skewed.subList(0, 199)).computeDrift(createDistribution(even)))
        .isNull();

    Random random = new Random(2);
    Function<Double, Distribution> normal =
        mean ->
            createDistribution(
                Stream.generate(() -> mean + random.nextGaussian()).limit(2_000).toList());
    assertThat(normal.apply(0.0).computeDrift(normal.apply(0.0))).isLessThan(0.03);
    assertThat(normal.apply(1.0).computeDrift(normal.apply(0.0))).isBetween(0.7, 1.1);
  }

  private static Distribution createDistribution(List<?> values) {
    Distribution.Builder builder = new Distribution.Builder();
    values.forEach(builder::add);
    return builder.build();
  }
}
