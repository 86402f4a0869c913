package dev.tandem.features.window;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.value.Micros;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowParserTest {
  private static final ZoneId NEW_YORK = ZoneId.of("America/New_York");

  @ParameterizedTest
  @CsvSource({
    "sliding 5m, 2025-03-10T10:02:00Z, 2025-03-10T09:57:00Z, 2025-03-10T10:02:00Z",
    "sliding 1d, 2025-03-09T12:00:00Z, 2025-03-08T12:00:00Z, 2025-03-09T12:00:00Z",
    "sliding 2h step 1h, 2025-03-10T10:30:00Z, 2025-03-10T08:00:00Z, 2025-03-10T10:30:00Z",
    "tumbling 1h, 1969-12-31T23:30:00Z, 1969-12-31T22:00:00Z, 1969-12-31T23:00:00Z",
    "hopping 10m every 4m, 2025-03-10T10:07:00Z, 2025-03-10T09:54:00Z, 2025-03-10T10:04:00Z",
    "tumbling 1d, 2025-03-10T10:00:00Z, 2025-03-09T05:00:00Z, 2025-03-10T04:00:00Z",
    "hopping 2d every 1d, 2025-11-03T10:00:00Z, 2025-11-01T04:00:00Z, 2025-11-03T05:00:00Z",
    "tumbling 1w, 2025-03-16T23:00:00Z, 2025-03-03T05:00:00Z, 2025-03-10T04:00:00Z",
    "tumbling 1mo, 2024-03-31T12:00:00Z, 2024-02-01T05:00:00Z, 2024-03-01T05:00:00Z",
    "current 1mo, 2025-04-01T03:00:00Z, 2025-03-01T05:00:00Z, 2025-04-01T03:00:00Z",
    "tumbling 1h offset 7d, 2025-03-20T10:30:00Z, 2025-03-13T09:00:00Z, 2025-03-13T10:00:00Z"
  })
  void computesWindowBounds(String text, Instant at, Instant start, Instant end) {
    Window window = WindowParser.parse(text, NEW_YORK);
    assertThat(Micros.toInstant(window.getStart(Micros.of(at)))).isEqualTo(start);
    assertThat(Micros.toInstant(window.getEnd(Micros.of(at)))).isEqualTo(end);
  }

  @Test
  void dailyGridDoesNotMoveBackWhenClocksCrossMidnight() {
    // At 00:01 these clocks went back to 23:01 of the day before.
    TimeGrid day = TimeGrid.parse("1d", ZoneId.of("America/St_Johns"));
    assertThat(Micros.format(day.floor(Micros.of(Instant.parse("2010-11-07T03:00:00Z")))))
        .isEqualTo("2010-11-07T02:30:00Z");
  }

  @Test
  void delayedRefreshServesPreviousSnapshotUntilItsDelayEnds() {
    RefreshPolicy refresh = RefreshPolicy.parse("1d after 2h", ZoneOffset.UTC);
    long midnight = 10 * Micros.DAY;
    assertThat(refresh.getSnapshotTime(midnight + 2 * Micros.HOUR - 1))
        .isEqualTo(midnight - Micros.DAY);
    assertThat(refresh.getSnapshotTime(midnight + 2 * Micros.HOUR)).isEqualTo(midnight);
    assertThat(refresh.listSnapshotTimes(midnight - Micros.HOUR, midnight))
        .containsExactly(midnight - Micros.DAY, midnight);
  }
}
