package dev.tandem.runtime;

import dev.tandem.parity.ParityReport;
import dev.tandem.storage.catalog.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@link Operations#apply}.
 *
 * @param parity null if the check was skipped, or no feature view had to be built
 * @param batchView the published batch view; null if the definition was already active
 */
public record ApplyResult(
    DeploymentDiff diff, @Nullable ParityReport parity, @Nullable Manifest batchView) {}
