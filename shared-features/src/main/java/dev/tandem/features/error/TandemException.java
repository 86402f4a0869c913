package dev.tandem.features.error;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A failure whose message is written for the user: where, why and what to do. */
public class TandemException extends RuntimeException {
  private final ErrorCode code;

  public TandemException(ErrorCode code, String message) {
    super(message);
    this.code = code;
  }

  public TandemException(ErrorCode code, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** Returns the category of this failure. */
  public ErrorCode getCode() {
    return code;
  }

  /** Streams a failure, followed by its chain of causes. */
  public static Stream<Throwable> streamCauses(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause);
  }

  /**
   * Returns the first {@code TandemException} in a failure's chain of causes, such as that of a
   * task, which Spark wraps; empty if there is none.
   */
  public static Optional<TandemException> find(Throwable failure) {
    return streamCauses(failure)
        .filter(TandemException.class::isInstance)
        .map(TandemException.class::cast)
        .findFirst();
  }
}
