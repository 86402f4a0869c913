package dev.tandem.runtime;

import java.util.OptionalLong;

/**
 * The parameters of {@link Operations#runBatch}.
 *
 * @param asOf the batch view's as-of time in microseconds since the epoch; empty for now
 * @param fullRebuild whether to recompute everything from the raw records
 * @param useActiveDefinition whether to ignore the definition file and use the active definition
 */
public record BatchRequest(
    OptionalLong asOf, boolean fullRebuild, boolean useActiveDefinition, Overrides overrides) {
  /** An incremental run of the definition file, as of now. */
  public static final BatchRequest DEFAULT =
      new BatchRequest(OptionalLong.empty(), false, false, Overrides.NONE);
}
