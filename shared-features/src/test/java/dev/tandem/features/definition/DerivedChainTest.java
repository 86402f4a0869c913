package dev.tandem.features.definition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import java.time.Instant;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DerivedChainTest {
  private static final int LENGTH = 3_000;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLongChainCompilesInEitherOrderAndInEveryRole(boolean reversed) {
    List<String> chain = createChain(i -> "d%d: d%d + 1".formatted(i, i - 1));
    Plan plan = compile(reversed ? chain.reversed() : chain);

    assertThat(evaluate(plan, "d" + LENGTH)).isEqualTo(7L + LENGTH);
    assertThat(evaluate(plan, "other_d" + LENGTH)).isEqualTo(7L + LENGTH);
  }

  @Test
  void aChainOfDiamondsEvaluatesEachFeatureOnce() {
    Plan plan =
        compile(
            createChain(i ->
                    "d%1$d: l%1$d - r%1$d, l%1$d: 2 * D%2$d, r%1$d: d%2$d - 1".formatted(i, i - 1))
                .reversed());

    assertThat(evaluate(plan, "d" + LENGTH)).isEqualTo(7L + LENGTH);
  }

  @Test
  void anErrorAtTheStartOfALongChainIsReportedThere() {
    List<String> chain =
        createChain(i -> i == 1 ? "d1: missing + 1" : "d%d: d%d + 1".formatted(i, i - 1));

    assertThatThrownBy(() -> compile(chain.reversed()))
        .hasMessageContaining("d1: Unknown name 'missing'");
  }

  @Test
  void aLongCycleGetsAShortMessage() {
    List<String> cycle = createChain(i -> "d%d: d%d + 1".formatted(i, i % LENGTH + 1));

    assertThatThrownBy(() -> compile(cycle))
        .message()
        .contains("in a cycle, among d1, d2")
        .hasSizeLessThan(500);
  }

  @Test
  void featuresKeepTheirOrderAndAnInputMayDifferFromAFeatureInCaseAlone() {
    Plan plan = compile(List.of("c: b + 1", "b: d0 + 1", "e: b + 1", "offer: offer * 2"));

    assertThat(plan.features().keySet().stream().filter(name -> !name.startsWith("other_")))
        .containsExactly("d0", "b", "e", "offer", "c");
    assertThat(new FeatureQuery(plan, List.of("offer")).getRequestColumns().getLast().name())
        .isEqualTo("Offer");
  }

  private static List<String> createChain(IntFunction<String> link) {
    return IntStream.rangeClosed(1, LENGTH).mapToObj(link).toList();
  }

  private static Plan compile(List<String> derived) {
    return DefinitionCompiler.compile(
        """
        name: t
        sources: {s: {time: ts, columns: {k: string, ts: timestamp}}}
        views:
          v:
            source: s
            key: [k]
            roles: {other: [other_k]}
            inputs: {Offer: long}
            features: {d0: {agg: count(*), window: lifetime}}
            derived: {%s}
        """
            .formatted(String.join(", ", derived)));
  }

  /** Returns the value of {@code feature} where {@code d0} is 7. */
  private static Object evaluate(Plan plan, String feature) {
    return new FeatureQuery(plan, List.of(feature))
        .evaluateOutputs(new Object[] {Instant.EPOCH, "a"}, List.<Object[]>of(new Object[] {7L}))[
        0];
  }
}
