package dev.tandem.features.error;

/**
 * The category of a {@link TandemException}. Callers branch on it and never on the message. The
 * HTTP server maps it to a status code, and the CLI to an exit status.
 */
public enum ErrorCode {
  /** A call, a setting or the definition is wrong. Repeating it unchanged cannot succeed. */
  INVALID_ARGUMENT,

  /** Records or rows that the user supplied cannot be used. */
  INVALID_DATA,

  /** A value, a record or a request is past a documented limit. */
  LIMIT_EXCEEDED,

  /** A lookup time is before the earliest that the active batch view answers. */
  TIME_OUT_OF_RANGE,

  /** The quality gate, a blocking row check or the parity check stopped the operation. */
  CHECK_FAILED,

  /** The state of the lake, the topics or a running process does not allow the operation. */
  FAILED_PRECONDITION,

  /** Another process committed first, or took over a lease. */
  CONFLICT,

  /** A stored file or record is damaged or missing. */
  DATA_CORRUPTED,

  /** Kafka no longer has records that Tandem had not read. */
  DATA_LOSS,

  /** Stored data was written by a later release. */
  UNSUPPORTED_FORMAT_VERSION,

  /** Kafka, Redis, a registry or a server cannot answer now. A retry may succeed. */
  UNAVAILABLE,

  /** A condition did not become true in time. */
  TIMEOUT,

  /** A file cannot be read or written. */
  IO_FAILURE,

  /** The thread was interrupted, or the process is stopping. */
  INTERRUPTED,

  /** A component failed for a reason that the user cannot correct. */
  INTERNAL
}
