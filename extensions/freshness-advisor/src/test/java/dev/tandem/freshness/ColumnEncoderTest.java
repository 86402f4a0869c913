package dev.tandem.freshness;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ColumnEncoderTest {
  @Test
  void ordersCategoriesByDescendingFrequencyAndThenByText() {
    ColumnEncoder encoder = ColumnEncoder.of(Stream.of("b", "c", null, "a", "c"));
    assertThat(Stream.of("c", "a", "b", "unseen").map(encoder::encodeValue))
        .containsExactly(0.0, 1.0, 2.0, 3.0);
  }

  @Test
  void encodesNumbersBooleansAndTimestampsByValue() {
    List<Object> values = List.of(-2.5, 7L, true, false, Instant.ofEpochSecond(90));
    ColumnEncoder encoder = ColumnEncoder.of(values.stream());
    assertThat(encoder.categories()).isEmpty();
    assertThat(values.stream().map(encoder::encodeValue))
        .containsExactly(-2.5, 7.0, 1.0, 0.0, 90.0);
  }

  @Test
  void encodesNullBelowEveryLong() {
    ColumnEncoder encoder = new ColumnEncoder(Map.of());
    assertThat(encoder.encodeValue(null)).isLessThan(encoder.encodeValue(Long.MIN_VALUE));
  }

  @Test
  void parsesAColumnAsTheFirstTypeThatFitsEveryCell() {
    assertThat(ColumnEncoder.parseCells(List.of("1", "", "2.5"))).containsExactly(1.0, null, 2.5);
    assertThat(ColumnEncoder.parseCells(List.of("true", "", "false")))
        .containsExactly(true, null, false);
    assertThat(ColumnEncoder.parseCells(List.of("1", "", "x"))).containsExactly("1", null, "x");
  }
}
