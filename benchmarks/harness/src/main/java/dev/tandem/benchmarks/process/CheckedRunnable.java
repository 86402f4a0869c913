package dev.tandem.benchmarks.process;

/** An action that may throw a checked exception. */
public interface CheckedRunnable {
  void run() throws Exception;
}
