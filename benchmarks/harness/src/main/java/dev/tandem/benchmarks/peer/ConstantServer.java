package dev.tandem.benchmarks.peer;

import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerOptions;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Answers every request with its argument, on one event loop for each core. */
public final class ConstantServer {
  /** Vert.x gives all servers that name the same negative port one free port to share. */
  private static final int SHARED_FREE_PORT = -1;

  private ConstantServer() {}

  public static void main(String[] arguments) {
    int cores = Runtime.getRuntime().availableProcessors();
    Buffer reply = Buffer.buffer(arguments[0]);
    CharSequence json = HttpHeaders.createOptimized("application/json");
    AtomicInteger port = new AtomicInteger();
    Supplier<Deployable> server =
        () ->
            context ->
                context
                    .owner()
                    .createHttpServer(new HttpServerOptions().setHttp2ClearTextEnabled(false))
                    .requestHandler(request ->
                        request.response().putHeader(HttpHeaders.CONTENT_TYPE, json).end(reply))
                    .listen(SHARED_FREE_PORT, "127.0.0.1")
                    .onSuccess(listening -> port.set(listening.actualPort()));
    Vertx.vertx(new VertxOptions().setEventLoopPoolSize(cores))
        .deployVerticle(server, new DeploymentOptions().setInstances(cores))
        .await();
    System.out.println("http://127.0.0.1:" + port.get());
  }
}
