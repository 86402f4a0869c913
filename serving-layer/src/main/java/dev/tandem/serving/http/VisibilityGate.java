package dev.tandem.serving.http;

import dev.tandem.features.codec.Json;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.plan.Source;
import dev.tandem.serving.ServingLayer;
import dev.tandem.serving.ServingService;
import dev.tandem.serving.VisibilityTracker;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Defers strong lookups, and the replies to posted events, until records are visible.
 *
 * @param lookupWorkers evaluates a lookup once its wait has ended
 * @param timeout the longest wait
 */
record VisibilityGate(
    Vertx vertx, ServingService service, WorkerPool lookupWorkers, Duration timeout) {

  /**
   * Evaluates a lookup on the calling thread, unless it is strong and has to wait.
   *
   * @param parser parses the request; it runs again after a wait, as the definition may change
   * @param headerValue the value of {@link Consistency#HEADER}, or null
   * @param arrivalNanos the {@link System#nanoTime} at which the request arrived
   * @return the reply's body; it fails with status 503 after the timeout
   */
  Future<byte[]> lookUp(
      Function<ServingLayer, LookupRequest> parser,
      @Nullable String headerValue,
      long arrivalNanos) {
    return service.withActiveLayer(layer -> {
      LookupRequest request = parser.apply(layer);
      if (request.consistency().raiseTo(headerValue) == Consistency.STRONG) {
        List<Source> sources = request.getLiveSources();
        Predicate<VisibilityTracker> isComplete =
            tracker -> tracker.checkCompleteAt(sources, arrivalNanos);
        if (!isComplete.test(layer.getVisibility())) {
          return waitUntil(isComplete)
              .compose(isSatisfied ->
                  isSatisfied
                      ? lookupWorkers.resume(() -> lookUp(parser, headerValue, arrivalNanos))
                      : Future.failedFuture(createTimeoutException(sources)));
        }
      }
      return Future.succeededFuture(request.evaluator().get());
    });
  }

  /**
   * Returns the reply for stored events. It never fails, because an error status would make the
   * client send them again.
   */
  Future<byte[]> acknowledge(IngestHandler.Receipt receipt, boolean shouldWait) {
    Map<String, Object> reply = new LinkedHashMap<>(receipt.summary());
    if (!shouldWait) {
      reply.put("visible", false);
      return Future.succeededFuture(Json.toBytes(reply));
    }
    return waitUntil(tracker -> tracker.isVisible(receipt.source().topic(), receipt.endOffsets()))
        .map(isVisible -> {
          reply.put("visible", isVisible);
          if (!isVisible) {
            reply.put(
                "detail",
                "The events are stored, not yet visible after "
                    + timeout.toSeconds()
                    + " s. Do not send them again. "
                    + describeDelay(List.of(receipt.source())));
          }
          return Json.toBytes(reply);
        });
  }

  /** The future completes on the calling request's event loop. */
  private Future<Boolean> waitUntil(Predicate<VisibilityTracker> condition) {
    return Future.fromCompletionStage(
        service.getWaiters().waitUntil(condition, timeout), vertx.getOrCreateContext());
  }

  private HttpException createTimeoutException(List<Source> sources) {
    return new HttpException(
        503,
        ErrorCode.TIMEOUT,
        "consistency=strong timed out after "
            + timeout.toSeconds()
            + " s: lookups do not yet include all that Kafka had when the call arrived. "
            + describeDelay(sources));
  }

  private String describeDelay(List<Source> sources) {
    return service.withActiveLayer(layer -> layer.getVisibility().describeDelay(sources));
  }
}
