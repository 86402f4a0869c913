package dev.tandem.batch.internal.task;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;

/** Lets a long loop on the driver respond to an interrupt of its thread. */
public final class Interruption {
  private Interruption() {}

  /**
   * Clears the thread's interrupt status, so that cleanup can use interruptible I/O.
   *
   * @throws TandemException if the status was set
   */
  public static void throwIfInterrupted() {
    if (Thread.interrupted()) {
      throw new TandemException(ErrorCode.INTERRUPTED, "The run was interrupted.");
    }
  }
}
