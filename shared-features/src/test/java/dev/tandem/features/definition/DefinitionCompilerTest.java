package dev.tandem.features.definition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.EvaluationError;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DefinitionCompilerTest {
  private static final String VALID_DEFINITION =
      """
      name: bank
      sources:
        payments:
          time: ts
          columns:
            account: string
            amount: decimal(12,2)
            ts: timestamp
      views:
        account:
          source: payments
          key: [account]
          features:
            spend: {agg: sum(amount), window: sliding 1d}
          inputs: {offer: double}
          derived:
            double_share: 2 * share
            share: offer / spend
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          window: | windw: | 14:33 | Did you mean 'window'?
          , window: sliding 1d | "" | 14:7 | spend has no 'window'
          sliding 1d | 1d | 14:41 | Did you mean 'sliding 1d'?
          sliding 1d | sliding 1w | 14:41 | as in 90m or 7d
          sliding 1d | hopping 36h every 1d | 14:41 | must be in d
          sum(amount) | sum(amont) | 14:24 | Did you mean 'amount'?
          sum(amount) | summ(amount) | 14:20 | Did you mean 'sum'?
          sum(amount) | sum(account) | 14:20 | needs a number
          sum(amount) | percentile(amount, 0.9) | 14:20 | YAML split this value at a comma
          sum(amount) | 'percentile(amount, 90)' | 14:20 | the 90th percentile is 0.9
          sum(amount) | top_k(amount) | 14:20 | top_k(x, k)
          sliding 1d | sliding 1d, where: amount | 14:60 | must be a boolean
          sliding 1d | sliding 1d, refresh: nightly | 14:62 | is not a duration
          account: string | account: int | 6:16 | Did you mean 'long'?
          time: ts | time: account | 4:11 | must be a timestamp
          key: [account] | key: [acount] | 12:11 | Did you mean 'account'?
          source: payments | source: payment | 11:13 | Did you mean 'payments'?
          double_share: | spend: | 17:7 | already called 'spend'
          double_share: | offer: | 17:7 | already names
          offer / spend | offer / spent | 18:22 | Did you mean 'spend'?
          offer / spend | double_share / 2 | 17:21 | in a cycle
          key: [account] | key: [account | 13:13 | not valid YAML
          """)
  void errorHasPositionAndSuggestedFix(
      String original, String replacement, String position, String expectedAdvice) {
    assertThatThrownBy(
            () -> DefinitionCompiler.compile(VALID_DEFINITION.replace(original, replacement)))
        .isInstanceOf(UsageException.class)
        .hasMessageStartingWith("tandem.yaml:" + position + ": ")
        .hasMessageContaining(expectedAdvice);
  }

  @Test
  void deepNestingIsRefused() {
    assertThatThrownBy(() -> DefinitionCompiler.compile("name: " + "[".repeat(100_000)))
        .isInstanceOf(UsageException.class);
  }

  @Test
  void fingerprintDependsOnlyOnSemantics() {
    String fingerprint = DefinitionCompiler.compile(VALID_DEFINITION).computeFingerprint();
    assertThat(
            DefinitionCompiler.compile(
                    VALID_DEFINITION
                        .replace("spend", "outlay")
                        .replace("sum(amount)", "SUM( amount )")
                        .replace("2 *", "3 *"))
                .computeFingerprint())
        .isEqualTo(fingerprint);
    for (List<String> edit :
        List.of(
            List.of("1d", "2d"),
            List.of("sum(", "max("),
            List.of("12,2", "12,3"),
            List.of("[account]", "[]"),
            List.of("name: bank", "name: bank\ntimezone: Asia/Tokyo"))) {
      assertThat(
              DefinitionCompiler.compile(VALID_DEFINITION.replace(edit.getFirst(), edit.getLast()))
                  .computeFingerprint())
          .as("%s", edit)
          .isNotEqualTo(fingerprint);
    }
  }

  @Test
  void addingAViewKeepsOtherFingerprints() {
    Plan extendedPlan =
        DefinitionCompiler.compile(
            VALID_DEFINITION.replace(
                "views:",
                "views:\n"
                    + "  all: {source: payments, key: [], features: {n: {agg: count(*), window:"
                    + " lifetime}}}"));
    assertThat(extendedPlan.aggregations().getLast().getFingerprint())
        .isEqualTo(
            DefinitionCompiler.compile(VALID_DEFINITION)
                .aggregations()
                .getFirst()
                .getFingerprint());
  }

  @Test
  void aRowUsesAViewInTwoRoles() {
    Plan plan =
        DefinitionCompiler.compile(
            VALID_DEFINITION
                + "      gap: sender_spend - receiver_spend\n"
                + "    roles: {sender: payer, receiver: payee}\n");
    assertThat(plan.defaultFeatures())
        .contains("sender_spend", "receiver_share")
        .doesNotContain("spend");
    FeatureQuery query = new FeatureQuery(plan, List.of("receiver_double_share", "sender_gap"));
    assertThat(query.getRequestColumns())
        .extracting(FeatureNode::name)
        .containsExactly("at", "payer", "payee", "offer");
    Object[] row = {Instant.EPOCH, "a", "b", 6.0};
    assertThat(query.encodeKey(query.getReads().getFirst(), row))
        .isNotEqualTo(query.encodeKey(query.getReads().getLast(), row));
    assertThat(
            query.evaluateOutputs(
                row,
                List.of(
                    new Object[] {new BigDecimal("10.00")}, new Object[] {new BigDecimal("4.00")})))
        .containsExactly(3.0, new BigDecimal("6.00"));
  }

  @Test
  void evaluationErrorPropagatesToDerivedFeatures() {
    FeatureQuery query =
        new FeatureQuery(DefinitionCompiler.compile(VALID_DEFINITION), List.of("double_share"));
    Object[] row = {Instant.EPOCH, "a", 6.0};
    Object[] values =
        query.evaluateOutputs(
            row, List.<Object[]>of(new Object[] {new EvaluationError("too many")}));
    assertThatThrownBy(() -> query.requireValues(row, values))
        .hasMessageContainingAll("double_share", "{\"account\":\"a\"}", "too many");
  }
}
