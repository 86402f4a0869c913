package dev.tandem.runtime;

import dev.tandem.batch.BatchRun;

/**
 * The failures that an operation which publishes a batch view may ignore.
 *
 * @param acceptLoss whether to continue although Kafka has deleted records that were not archived
 * @param acceptGateFailure whether to continue although the quality gate blocks the new records
 */
public record Overrides(boolean acceptLoss, boolean acceptGateFailure) {
  /** Stops at either failure. */
  public static final Overrides NONE = new Overrides(false, false);

  BatchRun.Options toRunOptions(long asOf, boolean fullRebuild) {
    return new BatchRun.Options(asOf, fullRebuild, acceptLoss, acceptGateFailure);
  }
}
