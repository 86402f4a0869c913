package dev.tandem.benchmarks.report;

import dev.tandem.benchmarks.process.Cost;

/** A command's total cost, and its start-up cost, measured as the same command on 100 rows. */
public record CommandCost(Cost total, Cost startUp) {
  public Cost subtractStartUp() {
    return total.subtract(startUp);
  }
}
