package dev.tandem.serving.http;

import dev.tandem.features.codec.Json;
import dev.tandem.features.error.FatalErrors;
import dev.tandem.serving.ServingMetrics;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends replies, and sends failures as {@link ProblemDocument}s. */
record HttpResponses(ServingMetrics metrics) {
  static final CharSequence JSON = HttpHeaders.createOptimized("application/json");

  private static final Logger LOG = LoggerFactory.getLogger(HttpResponses.class);

  Future<Void> send(HttpServerRequest request, int status, CharSequence contentType, byte[] body) {
    return request
        .response()
        .setStatusCode(status)
        .putHeader(HttpHeaders.CONTENT_TYPE, contentType)
        .end(Buffer.buffer(body));
  }

  /**
   * Reports {@code cause} to {@link FatalErrors} if it is an {@link Error}. A stack overflow is
   * confined to the request that caused it, so it is not fatal.
   */
  static void reportIfFatal(Throwable cause) {
    if (cause instanceof Error error && !(error instanceof StackOverflowError)) {
      FatalErrors.report(error);
    }
  }

  void sendProblem(HttpServerRequest request, Throwable cause) {
    reportIfFatal(cause);
    ProblemDocument problem = ProblemDocument.from(cause);
    int status = problem.status();
    if (status == 500) {
      LOG.error("A request failed", cause);
    }
    if (status == 429 || status == 503) {
      request.response().putHeader(HttpHeaders.RETRY_AFTER, "1");
    }
    metrics.countRejection(status);
    send(request, status, "application/problem+json", Json.toBytes(problem.toJson()));
  }
}
