package dev.tandem.runtime;

import dev.tandem.parity.ParityReport;

/** Receives the intermediate results of {@link Operations#apply}, on the calling thread. */
public interface ApplyListener {
  /** Ignores every result. */
  ApplyListener NONE = new ApplyListener() {};

  /** Called once, before the parity check and the build. */
  default void onDiffComputed(DeploymentDiff diff) {}

  /** Called if the parity check ran, and before its failure is thrown. */
  default void onParityChecked(ParityReport report) {}
}
