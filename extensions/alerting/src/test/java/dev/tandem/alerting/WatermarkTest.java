package dev.tandem.alerting;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.alert.LatestEventTimes;
import dev.tandem.features.value.Micros;
import org.junit.jupiter.api.Test;

class WatermarkTest {
  private final long now = Micros.now();

  @Test
  void keepsAdvancingAfterTheClockIsSetBack() {
    Watermark watermark =
        new Watermark(Micros.DAY, now + 30 * Micros.MINUTE, LatestEventTimes.NONE);
    assertThat(
            watermark
                .advanceTo(now - Micros.MINUTE, Watermark.NONE)
                .advanceTo(now, Watermark.NONE)
                .time())
        .isEqualTo(Micros.DAY + Micros.MINUTE);
  }

  @Test
  void waitsForANewLeaderThatIsBehindThePreviousOne() {
    Watermark watermark = new Watermark(Micros.DAY, now, LatestEventTimes.NONE);
    assertThat(
            watermark.advanceTo(now - Micros.MINUTE, Watermark.NONE).advanceTo(now, Watermark.NONE))
        .isEqualTo(watermark);
  }
}
