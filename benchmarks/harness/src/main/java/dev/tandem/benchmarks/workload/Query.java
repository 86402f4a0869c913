package dev.tandem.benchmarks.workload;

/** A lookup of {@code card} at {@code ts}, in milliseconds since the Unix epoch. */
public record Query(String card, long ts) {}
