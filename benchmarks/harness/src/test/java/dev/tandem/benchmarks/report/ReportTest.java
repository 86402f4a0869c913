package dev.tandem.benchmarks.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.benchmarks.process.Cost;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void appliesTargetToWallAndCpuTime() {
    Cost peer = new Cost(8, 16, 1);
    assertThat(Report.evaluateTarget(new Cost(2, 4, 9), peer, 0.25)).isEqualTo("met");
    assertThat(Report.evaluateTarget(new Cost(2, 5, 1), peer, 0.25)).isEqualTo("missed in CPU");
    assertThat(Report.evaluateTarget(new Cost(3, 5, 1), peer, 0.25)).isEqualTo("missed");
    assertThat(Report.evaluateTarget(new Cost(-1, 1, 1), peer, 0.25))
        .isEqualTo("too short to tell");
  }
}
