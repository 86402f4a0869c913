package dev.tandem.benchmarks.peer;

/** An empty program: the baseline for JVM start-up cost. */
public final class Empty {
  private Empty() {}

  public static void main(String[] arguments) {}
}
