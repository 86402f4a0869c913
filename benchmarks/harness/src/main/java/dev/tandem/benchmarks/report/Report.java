package dev.tandem.benchmarks.report;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.tandem.benchmarks.process.Cost;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** A Markdown table. Each row is printed and appended to {@code file} immediately. */
public record Report(PrintStream out, Path file) {
  public static final double NO_TARGET = Double.POSITIVE_INFINITY;

  public void writeHeader(String caption) throws IOException {
    writeLine("\n" + caption + "\n");
    writeRow("job", "Tandem", "against", "its figure", "wall", "CPU", "memory", "target", "result");
    writeLine("| --- ".repeat(9) + "|");
  }

  public void addMeasurement(String job, String text) throws IOException {
    writeRow(job, text, "", "", "", "", "", "", "");
  }

  public void addMeasurement(String job, Measurement tandem) throws IOException {
    addMeasurement(job, tandem.text());
  }

  public void addMeasurement(String job, CommandCost tandem) throws IOException {
    addMeasurement(job + ", with start-up", Measurement.ofTime(tandem.total()));
    addMeasurement(job + ", less start-up", Measurement.ofTime(tandem.subtractStartUp()));
  }

  public void addComparison(
      String job, CommandCost tandem, String peer, CommandCost other, double maxRatio)
      throws IOException {
    addComparison(
        job + ", with start-up",
        Measurement.ofTime(tandem.total()),
        peer,
        Measurement.ofTime(other.total()),
        NO_TARGET);
    addComparison(
        job + ", less start-up",
        Measurement.ofTime(tandem.subtractStartUp()),
        peer,
        Measurement.ofTime(other.subtractStartUp()),
        maxRatio);
  }

  public void addFailure(String job, Exception cause) throws IOException {
    writeRow(job, cause.toString().replaceAll("[|\\s]+", " "), "", "", "", "", "", "", "FAILED");
  }

  /**
   * The target is met if Tandem's wall and CPU time are at most {@code maxRatio} times the other's.
   */
  public void addComparison(
      String job, Measurement tandem, String peer, Measurement other, double maxRatio)
      throws IOException {
    Cost tandemCost = tandem.cost();
    Cost peerCost = other.cost();
    boolean hasNoTarget = Double.isInfinite(maxRatio);
    writeRow(
        job,
        tandem.text(),
        peer,
        other.text(),
        formatRatio(tandemCost.wall(), peerCost.wall()),
        formatRatio(tandemCost.cpu(), peerCost.cpu()),
        formatRatio(tandemCost.memory(), peerCost.memory()),
        hasNoTarget ? "" : String.format(Locale.ROOT, "≤ %.2f", maxRatio),
        hasNoTarget ? "" : evaluateTarget(tandemCost, peerCost, maxRatio));
  }

  static String evaluateTarget(Cost tandem, Cost other, double maxRatio) {
    if (tandem.wall() <= 0 || other.wall() <= 0 || tandem.cpu() <= 0 || other.cpu() <= 0) {
      return "too short to tell";
    }
    boolean wall = tandem.wall() <= maxRatio * other.wall();
    boolean cpu = Double.isNaN(other.cpu()) ? wall : tandem.cpu() <= maxRatio * other.cpu();
    return wall ? (cpu ? "met" : "missed in CPU") : (cpu ? "missed in wall" : "missed");
  }

  private static String formatRatio(double tandemCost, double peerCost) {
    return tandemCost > 0 && peerCost > 0
        ? String.format(Locale.ROOT, "%.2f", tandemCost / peerCost)
        : "";
  }

  private void writeRow(String... cells) throws IOException {
    writeLine("| " + String.join(" | ", cells) + " |");
  }

  private void writeLine(String line) throws IOException {
    out.println(line);
    Files.writeString(file, line + "\n", CREATE, APPEND);
  }
}
