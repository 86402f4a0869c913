package dev.tandem.cli;

import dev.tandem.features.error.ErrorCode;

/** The process's exit statuses, and the only mapping from a failure to one of them. */
final class ExitStatus {
  static final int SUCCESS = 0;

  /** A check or the run failed. */
  static final int FAILURE = 1;

  /** The arguments, the settings or the definition are invalid. */
  static final int USAGE = 2;

  private ExitStatus() {}

  static int of(ErrorCode code) {
    return code == ErrorCode.INVALID_ARGUMENT ? USAGE : FAILURE;
  }

  static int ofCheck(boolean passed) {
    return passed ? SUCCESS : FAILURE;
  }
}
