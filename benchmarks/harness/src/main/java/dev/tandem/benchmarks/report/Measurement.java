package dev.tandem.benchmarks.report;

import dev.tandem.benchmarks.process.Cost;
import java.util.Locale;

/** A cost and its formatted text in the report. */
public record Measurement(String text, Cost cost) {
  public static Measurement ofTime(Cost cost) {
    return new Measurement(
        String.format(
            Locale.ROOT,
            "%s, %s CPU, %s",
            formatSeconds(cost.wall()),
            formatSeconds(cost.cpu()),
            formatMemory(cost)),
        cost);
  }

  /** Formats a throughput, from the cost of one event or request. */
  public static Measurement ofRate(Cost unitCost, String unit) {
    return new Measurement(
        String.format(
            Locale.ROOT,
            "%,.0f %s/s, %s CPU each, %s",
            1 / unitCost.wall(),
            unit,
            formatSeconds(unitCost.cpu()),
            formatMemory(unitCost)),
        unitCost);
  }

  /** Formats a latency percentile. Its CPU time and memory are NaN. */
  public static Measurement ofLatency(double seconds) {
    return new Measurement(formatSeconds(seconds), new Cost(seconds, Double.NaN, Double.NaN));
  }

  private static String formatSeconds(double seconds) {
    return Math.abs(seconds) >= 1
        ? String.format(Locale.ROOT, "%.1f s", seconds)
        : Math.abs(seconds) >= 1e-3
            ? String.format(Locale.ROOT, "%.1f ms", seconds * 1e3)
            : String.format(Locale.ROOT, "%.1f µs", seconds * 1e6);
  }

  private static String formatMemory(Cost cost) {
    return String.format(Locale.ROOT, "%,.0f MB", cost.memory() / 1e6);
  }
}
