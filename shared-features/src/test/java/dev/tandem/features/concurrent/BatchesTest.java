package dev.tandem.features.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BatchesTest {
  @Test
  void aBatchEndsAtItsCountOrAtFourMebibytes() {
    assertThat(
            Stream.of(0, 1, 0, 3, 1, 9, 2)
                .gather(Batches.<Integer>gatherUpTo(3, mebibytes -> (long) mebibytes << 20)))
        .containsExactly(List.of(0, 1, 0), List.of(3, 1), List.of(9), List.of(2));
  }
}
