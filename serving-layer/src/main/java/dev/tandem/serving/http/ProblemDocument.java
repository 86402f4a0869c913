package dev.tandem.serving.http;

import dev.tandem.features.codec.Json;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An RFC 9457 problem document, and the only mapping from exceptions to HTTP statuses.
 *
 * @param code the category of the failure, for clients to branch on
 * @param detail the explanation for the user
 */
record ProblemDocument(int status, ErrorCode code, String detail) {
  private static final String SERVER_ERROR_DETAIL = "The server failed. Its log has the cause.";

  /** Describes {@code failure}. With status 500, the detail does not disclose its message. */
  static ProblemDocument from(Throwable failure) {
    if (!(failure instanceof TandemException typed)) {
      return new ProblemDocument(500, ErrorCode.INTERNAL, SERVER_ERROR_DETAIL);
    }
    int status = typed instanceof HttpException http ? http.getStatus() : toStatus(typed.getCode());
    return new ProblemDocument(
        status,
        typed.getCode(),
        status == 500 ? SERVER_ERROR_DETAIL : String.valueOf(typed.getMessage()));
  }

  /** Returns the document's members, in order. */
  Map<String, @Nullable Object> toJson() {
    return Json.createObject(
        "type",
        "about:blank",
        "title",
        HttpResponseStatus.valueOf(status).reasonPhrase(),
        "status",
        status,
        "code",
        code.name(),
        "detail",
        detail);
  }

  private static int toStatus(ErrorCode code) {
    return switch (code) {
      case INVALID_ARGUMENT -> 400;
      case TIME_OUT_OF_RANGE -> 422;
      case UNAVAILABLE -> 503;
      default -> 500;
    };
  }
}
