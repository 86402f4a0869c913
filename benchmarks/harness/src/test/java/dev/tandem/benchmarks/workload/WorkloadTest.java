package dev.tandem.benchmarks.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WorkloadTest {
  private static Workload createWorkload(Workload.Distribution distribution) {
    return new Workload(distribution, 30_000, 1_000);
  }

  @Test
  void isDeterministic() {
    Workload first = createWorkload(Workload.Distribution.ZIPF);
    Workload second = createWorkload(Workload.Distribution.ZIPF);
    assertThat(second.generateEvents(500, 1_000).toList())
        .isEqualTo(first.generateEvents(0, 1_000).skip(500).toList());
    assertThat(second.generateLookups(30, 100)).isEqualTo(first.generateLookups(30, 100));
  }

  @Test
  void hottestCardHasZipfFrequency() {
    // The thousandth harmonic number is 7.485, so 4,008 events are expected.
    assertThat(
            createWorkload(Workload.Distribution.ZIPF)
                .generateEvents(0, 30_000)
                .filter(event -> event.card().equals("c0"))
                .count())
        .isBetween(3_800L, 4_200L);
  }

  @Test
  void findsFirstIndexAtTimestamp() {
    Workload workload = createWorkload(Workload.Distribution.UNIFORM);
    for (long time = Workload.getMidnight(1); time < Workload.getMidnight(32); time += 9_999_999) {
      assertThat(workload.generateEvent(workload.findFirstIndexAt(time) - 1).ts()).isLessThan(time);
      assertThat(workload.generateEvent(workload.findFirstIndexAt(time)).ts())
          .isGreaterThanOrEqualTo(time);
    }
  }

  @Test
  void delaysThirtyPercentOfEvents() {
    Workload late = createWorkload(Workload.Distribution.LATE);
    Workload onTime = createWorkload(Workload.Distribution.ZIPF);
    assertThat(
            IntStream.range(0, 10_000)
                .filter(i -> late.generateEvent(i).ts() < onTime.generateEvent(i).ts())
                .count())
        .isBetween(2_800L, 3_200L);
  }
}
