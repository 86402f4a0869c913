package dev.tandem.serving.http;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs requests off the event loop, and applies backpressure: status 429 when its queue is full,
 * and 503 when in-flight bodies and replies exceed its memory budget. Thread-safe.
 */
final class WorkerPool {
  private static final int MAX_BODY_BYTES = 16 << 20;
  private static final int MAX_QUEUED_REQUESTS = 512;

  private static final long MAX_IN_FLIGHT_BYTES =
      Math.clamp(Runtime.getRuntime().maxMemory() / 8, MAX_BODY_BYTES, 256 << 20);

  /** Smaller replies from the event loop fit the socket's buffer, so they are not counted. */
  private static final int MIN_COUNTED_INLINE_BYTES = 64 << 10;

  private final WorkerExecutor executor;
  private final HttpResponses responses;
  private final boolean retainsBodies;
  private final AtomicLong inFlightBytes = new AtomicLong();
  private final Semaphore queueSlots = new Semaphore(MAX_QUEUED_REQUESTS);

  /**
   * Creates a pool of {@code threadCount} threads.
   *
   * @param retainsBodies whether a request's pending future references the request's body, which
   *     then counts against the memory budget until the future completes
   */
  WorkerPool(
      Vertx vertx, String name, int threadCount, HttpResponses responses, boolean retainsBodies) {
    this.retainsBodies = retainsBodies;
    this.executor = vertx.createSharedWorkerExecutor(name, threadCount);
    this.responses = responses;
  }

  /** Reads the request's body, and then passes it to {@code task} as {@link #run} does. */
  void runWithBody(HttpServerRequest request, Function<byte[], Future<byte[]>> task) {

    String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length != null && Long.parseLong(length) > MAX_BODY_BYTES) {
      throw createBodyTooLargeException();
    }
    AtomicReference<Buffer> body = new AtomicReference<>(Buffer.buffer());
    AtomicLong receivedBytes = new AtomicLong();
    AtomicBoolean isFinished = new AtomicBoolean();
    Consumer<HttpException> reject =
        problem -> {
          if (!isFinished.getAndSet(true)) {
            inFlightBytes.addAndGet(-receivedBytes.get());
            body.set(Buffer.buffer(0));
            responses.sendProblem(request, problem);
          }
        };
    request.exceptionHandler(
        _ -> reject.accept(new HttpException(400, "The request body was truncated.")));
    request.handler(chunk -> {
      if (!isFinished.get()) {
        body.get().appendBuffer(chunk);
        long totalBytes = inFlightBytes.addAndGet(chunk.length());
        if (receivedBytes.addAndGet(chunk.length()) > MAX_BODY_BYTES) {
          reject.accept(createBodyTooLargeException());
        } else if (totalBytes > MAX_IN_FLIGHT_BYTES) {
          reject.accept(createOverloadException());
        }
      }
    });
    request.endHandler(_ -> {
      if (!isFinished.getAndSet(true)) {
        run(
            request,
            () -> task.apply(body.getAndSet(Buffer.buffer(0)).getBytes()),
            () -> inFlightBytes.addAndGet(-receivedBytes.get()));
      }
    });
  }

  /**
   * Runs {@code task} on a worker thread, and replies when its future completes. A pending future
   * occupies neither a thread nor one of the {@link #MAX_QUEUED_REQUESTS} queue slots.
   */
  void run(HttpServerRequest request, Supplier<Future<byte[]>> task) {
    run(request, task, () -> {});
  }

  private void run(HttpServerRequest request, Supplier<Future<byte[]>> task, Runnable releaseBody) {
    if (!queueSlots.tryAcquire()) {
      releaseBody.run();
      responses.sendProblem(
          request,
          new HttpException(
              429,
              "The server has "
                  + MAX_QUEUED_REQUESTS
                  + " such requests queued. Try again shortly."));
      return;
    }
    Future<Future<byte[]>> executed = execute(task).andThen(_ -> queueSlots.release());
    Future<byte[]> reply =
        retainsBodies
            ? executed.compose(Function.identity()).andThen(_ -> releaseBody.run())
            : executed.andThen(_ -> releaseBody.run()).compose(Function.identity());
    reply.onComplete(
        body -> sendCounted(request, body), cause -> responses.sendProblem(request, cause));
  }

  /** As {@link #run}, on the event loop, for a request that does not block. */
  void runInline(HttpServerRequest request, Supplier<Future<byte[]>> task) {
    task.get()
        .onComplete(
            body -> {
              if (body.length < MIN_COUNTED_INLINE_BYTES) {
                responses.send(request, 200, HttpResponses.JSON, body);
              } else if (inFlightBytes.get() > MAX_IN_FLIGHT_BYTES) {
                responses.sendProblem(request, createOverloadException());
              } else {
                sendCounted(request, body);
              }
            },
            cause -> responses.sendProblem(request, cause));
  }

  /** Continues an admitted request on a worker thread, without taking a queue slot. */
  Future<byte[]> resume(Supplier<Future<byte[]>> continuation) {
    return execute(continuation).compose(Function.identity());
  }

  private Future<Future<byte[]>> execute(Supplier<Future<byte[]>> task) {
    return executor
        .executeBlocking(
            () -> {
              if (inFlightBytes.get() > MAX_IN_FLIGHT_BYTES) {
                throw createOverloadException();
              }
              return task.get();
            },
            false)
        .map(Objects::requireNonNull);
  }

  /** Counts {@code body} as in flight until the client has received it. */
  private void sendCounted(HttpServerRequest request, byte[] body) {
    int length = body.length;
    inFlightBytes.addAndGet(length);
    responses
        .send(request, 200, HttpResponses.JSON, body)
        .onComplete(_ -> inFlightBytes.addAndGet(-length));
  }

  private static HttpException createOverloadException() {
    return new HttpException(
        503,
        "In-flight requests and replies exceed the server's limit of "
            + MAX_IN_FLIGHT_BYTES
            + " bytes. Try again shortly.");
  }

  private static HttpException createBodyTooLargeException() {
    return new HttpException(413, "A body has 16 MiB at most. Split it over several calls.");
  }
}
