package dev.tandem.storage.catalog;

import java.util.Locale;

/**
 * Why a new batch view gives a key values that differ from those of the previous merged view. The
 * names of the constants are stored.
 */
public enum CorrectionReason {
  /** The key has imported events, which the speed layer never receives. */
  IMPORT,
  /** Records with one id differ, and the speed layer counted whichever arrived first. */
  CONFLICT,
  /** A duplicate arrived after the batch views had stopped retaining its id. */
  REPEAT_PAST_HORIZON,
  /** No known reason applies, which indicates a fault in one of the layers. */
  UNEXPLAINED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
