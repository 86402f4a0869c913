package dev.tandem.serving.http;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.serving.ServingService;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import java.io.IOException;
import java.net.BindException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** The HTTP server of a {@link ServingService}, with one event loop for each core. */
public final class HttpApi implements AutoCloseable {
  private static final int MAX_LINE_BYTES = 16 << 10;
  private static final int MAX_CONNECTIONS = 10_000;
  private static final int IDLE_TIMEOUT_SECONDS = 120;
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(10);

  /**
   * The default wait for visibility. It is below {@link #SHUTDOWN_TIMEOUT}, and below the usual 10
   * s read timeout after which a client resends its request.
   */
  private static final Duration VISIBILITY_TIMEOUT = Duration.ofSeconds(5);

  private final Vertx vertx;
  private final EventProducer producer;
  private final List<HttpServer> servers = new CopyOnWriteArrayList<>();
  private final AtomicInteger connectionCount = new AtomicInteger();

  /** Starts a server with a visibility timeout of 5 s; the other constructor has the details. */
  public HttpApi(
      ServingService service, KafkaClientFactory kafka, HttpSecurity security, int port) {
    this(service, kafka, security, port, VISIBILITY_TIMEOUT);
  }

  /**
   * Starts a server, and returns once it is listening.
   *
   * @param service answers the requests; the caller closes it after this server
   * @param kafka creates the producer for posted events
   * @param port a result of {@link #findFreePort}
   * @param visibilityTimeout limits the wait of a strong lookup or of posted events
   * @throws UsageException if the TLS certificate or key is invalid
   * @throws TandemException if the port is in use
   */
  public HttpApi(
      ServingService service,
      KafkaClientFactory kafka,
      HttpSecurity security,
      int port,
      Duration visibilityTimeout) {
    int eventLoopCount = Runtime.getRuntime().availableProcessors();
    this.producer = new EventProducer(kafka);
    this.vertx =
        Vertx.vertx(
            new VertxOptions()
                .setEventLoopPoolSize(eventLoopCount)
                .setFileSystemOptions(new FileSystemOptions().setClassPathResolvingEnabled(false)));
    vertx.exceptionHandler(cause -> {
      HttpResponses.reportIfFatal(cause);
      LoggerFactory.getLogger(HttpApi.class).error("An HTTP handler failed", cause);
    });
    HttpResponses responses = new HttpResponses(service.getMetrics());
    Routes routes = new Routes(vertx, service, security, producer, responses, visibilityTimeout);
    HttpServerOptions options =
        security.configureTls(
            new HttpServerOptions()
                .setHandle100ContinueAutomatically(true)
                .setMaxInitialLineLength(MAX_LINE_BYTES)
                .setIdleTimeout(IDLE_TIMEOUT_SECONDS)
                .setHttp2ClearTextEnabled(false));
    Supplier<Deployable> listener =
        () ->
            context -> {
              HttpServer server =
                  context
                      .owner()
                      .createHttpServer(options)
                      .connectionHandler(this::limitConnections)
                      .requestHandler(routes)
                      .invalidRequestHandler(request -> {
                        responses.sendProblem(
                            request,
                            new HttpException(
                                400,
                                "This is not an HTTP request with a line under 16 KiB and headers"
                                    + " under 8 KiB."));
                        request.connection().close();
                      });
              servers.add(server);
              return server.listen(port, security.getAddress().getHostAddress());
            };
    try {
      vertx
          .deployVerticle(listener, new DeploymentOptions().setInstances(eventLoopCount))
          .toCompletionStage()
          .toCompletableFuture()
          .join();
    } catch (CompletionException e) {
      close();
      Throwable cause = requireNonNull(e.getCause());
      throw options.isSsl() && !(cause instanceof BindException)
          ? new UsageException(
              "tls.certificate and tls.key are not a certificate chain and its unencrypted key, in"
                  + " PEM: "
                  + cause.getMessage()
                  + ".")
          : createBindException(port, cause);
    }
  }

  /**
   * Checks that a port is free, so that a caller can fail before it starts anything slow. The port
   * is not reserved.
   *
   * @param port the requested port, or 0 for any free one
   * @return the free port
   * @throws UsageException if {@code port} is out of range
   * @throws TandemException if it is in use
   */
  public static int findFreePort(HttpSecurity security, int port) {
    if (port < 0 || port > 65_535) {
      throw new UsageException("A port is a number from 1 to 65535, or 0 for any free one.");
    }
    try (ServerSocket socket = new ServerSocket(port, 1, security.getAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw createBindException(port, e);
    }
  }

  /** Stops accepting connections, and waits up to 10 s for in-flight requests. */
  @Override
  public void close() {
    Future.join(servers.stream().map(server -> server.shutdown(SHUTDOWN_TIMEOUT)).toList())
        .otherwiseEmpty()
        .await();
    vertx.close().await();
    producer.close();
  }

  private void limitConnections(HttpConnection connection) {
    connection.closeHandler(_ -> connectionCount.decrementAndGet());
    if (connectionCount.incrementAndGet() > MAX_CONNECTIONS) {
      connection.close();
    }
  }

  private static TandemException createBindException(int port, Throwable cause) {
    return new TandemException(
        ErrorCode.FAILED_PRECONDITION,
        "Cannot listen on port "
            + port
            + ": "
            + cause.getMessage()
            + ". Stop what is using it, or choose another with --port.",
        cause);
  }
}
