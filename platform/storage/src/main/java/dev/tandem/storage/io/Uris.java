package dev.tandem.storage.io;

import dev.tandem.features.annotation.Internal;

/** Checks on URI strings that need not be well-formed. */
@Internal
public final class Uris {
  private Uris() {}

  /** Returns whether {@code uri} has a {@code user:password@} part, so must not be printed. */
  public static boolean hasPassword(String uri) {
    return uri.matches("(?s)[^/]*//[^/@]*:[^/]*@.*");
  }
}
