package dev.tandem.serving.http;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;

/**
 * A failure that the HTTP layer detects itself, and whose status it therefore states. Other
 * packages throw a plain {@link TandemException}, whose status {@link ProblemDocument} derives.
 */
final class HttpException extends TandemException {
  private final int status;

  /** Creates an exception with the error code that is usual for {@code status}. */
  HttpException(int status, String detail) {
    this(status, getDefaultCode(status), detail);
  }

  HttpException(int status, ErrorCode code, String detail) {
    super(code, detail);
    this.status = status;
  }

  int getStatus() {
    return status;
  }

  private static ErrorCode getDefaultCode(int status) {
    return switch (status) {
      case 413 -> ErrorCode.LIMIT_EXCEEDED;
      case 422 -> ErrorCode.INVALID_DATA;
      case 429, 503 -> ErrorCode.UNAVAILABLE;
      default -> ErrorCode.INVALID_ARGUMENT;
    };
  }
}
