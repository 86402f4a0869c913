package dev.tandem.benchmarks.process;

/** Wall and CPU time in seconds, and peak resident memory in bytes. */
public record Cost(double wall, double cpu, double memory) {
  /** Divides the times by {@code count} events, requests or runs. Memory is unchanged. */
  public Cost divideBy(long count) {
    return new Cost(wall / count, cpu / count, memory);
  }

  public Cost subtract(Cost baseline) {
    return new Cost(wall - baseline.wall, cpu - baseline.cpu, memory);
  }

  /** Adds the CPU time of another process that did part of the work. */
  public Cost addCpuOf(Cost other) {
    return new Cost(wall, cpu + other.cpu, memory);
  }
}
