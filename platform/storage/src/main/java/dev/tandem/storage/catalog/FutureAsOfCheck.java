package dev.tandem.storage.catalog;

import dev.tandem.features.value.Micros;
import java.util.Optional;

/** Detects a batch view whose as-of time is so far ahead that it refuses current lookups. */
public final class FutureAsOfCheck {
  private FutureAsOfCheck() {}

  /**
   * Returns the problem and its fix, or empty if {@code manifest} answers lookups at {@code now}.
   *
   * @param now the current time in microseconds
   */
  public static Optional<String> findProblem(Manifest manifest, long now) {
    return now >= manifest.earliestLookupTime()
        ? Optional.empty()
        : Optional.of(
            "Batch view "
                + manifest.version()
                + " is as of "
                + Micros.format(manifest.asOf())
                + ", which is in the future, so it refuses lookups before "
                + Micros.format(manifest.earliestLookupTime())
                + ". Check this machine's clock, then run 'tandem batch'.");
  }
}
