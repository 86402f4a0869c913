package dev.tandem.serving.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.error.TandemException;
import dev.tandem.kafka.EventProducer;
import dev.tandem.serving.ServingLayer;
import dev.tandem.serving.ServingService;
import dev.tandem.serving.console.ConsoleAssets;
import dev.tandem.storage.report.SavedReport;
import io.micrometer.core.instrument.Timer;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Authorizes each request and dispatches it to its handler. Paths match exactly, and a token is
 * checked before the method. Lookups continue in {@link VisibilityGate#lookUp}.
 *
 * <p>It does not use the {@code Router} of vertx-web, which ignores trailing slashes, and answers
 * some malformed requests itself, before authorization and without a problem document.
 */
final class Routes implements Handler<HttpServerRequest> {
  private static final String FEATURES_PREFIX = "/v1/features/";
  private static final String CONSOLE_PREFIX = "/console/";
  private static final Pattern EVENTS_PATH = Pattern.compile("/v1/sources/([^/]+)/events");

  private static final RequestNames EVENTS_PARAMETERS =
      new RequestNames("The query", List.of("wait"));

  /** Parses the body and query parameters of one kind of POST lookup. */
  private interface BodyParser {
    LookupRequest parse(LookupHandler handler, byte[] body, Map<String, String> parameters);
  }

  private final ServingService service;
  private final HttpSecurity security;
  private final EventProducer producer;
  private final HttpResponses responses;
  private final WorkerPool lookupPool;
  private final WorkerPool ingestPool;
  private final WorkerPool metadataPool;
  private final VisibilityGate visibilityGate;
  private final MetadataHandlers metadataHandlers;
  private final Timer getLookupTimer;
  private final Timer postLookupTimer;
  private final Timer ingestTimer;
  private volatile @Nullable LookupHandler cachedLookupHandler;

  Routes(
      Vertx vertx,
      ServingService service,
      HttpSecurity security,
      EventProducer producer,
      HttpResponses responses,
      Duration visibilityTimeout) {
    int cores = Runtime.getRuntime().availableProcessors();
    this.service = service;
    this.security = security;
    this.producer = producer;
    this.responses = responses;
    // Separate pools keep requests that block on Kafka from starving lookups.
    this.lookupPool =
        new WorkerPool(
            vertx, "lookups", cores * (service.isStoreRemote() ? 8 : 2), responses, true);
    this.ingestPool = new WorkerPool(vertx, "events", cores * 8, responses, false);
    this.metadataPool = new WorkerPool(vertx, "insight", 4, responses, false);
    this.visibilityGate = new VisibilityGate(vertx, service, lookupPool, visibilityTimeout);
    this.metadataHandlers =
        new MetadataHandlers(project -> service.getAlertSnapshotReader().readSnapshot(project));
    this.getLookupTimer = service.getMetrics().createRequestTimer("get");
    this.postLookupTimer = service.getMetrics().createRequestTimer("post");
    this.ingestTimer = service.getMetrics().createRequestTimer("events");
  }

  @Override
  public void handle(HttpServerRequest request) {
    try {
      if (request.response().writeQueueFull()) {
        // The client pipelines requests without reading the replies, which would fill the heap.
        request.connection().close();
        return;
      }
      security.checkOrigin(request);
      routeRequest(request, Objects.requireNonNullElse(request.path(), ""));
    } catch (RuntimeException | Error e) {
      responses.sendProblem(request, e);
    }
  }

  private void routeRequest(HttpServerRequest request, String path) {
    long startNanos = System.nanoTime();
    if (path.startsWith(FEATURES_PREFIX)) {
      checkScopeAndMethod(request, HttpMethod.GET, HttpSecurity.TokenScope.READ);
      List<String> segments = UriDecoder.decodeSegments(path.substring(FEATURES_PREFIX.length()));
      Map<String, String> query = UriDecoder.decodeQuery(request);
      Supplier<Future<byte[]>> task =
          () ->
              lookUp(
                  request,
                  getLookupTimer,
                  startNanos,
                  handler -> handler.parseGet(segments, query));
      if (service.isStoreRemote()) {
        lookupPool.run(request, task);
      } else {
        lookupPool.runInline(request, task);
      }
      return;
    }
    switch (path) {
      case "/v1/features" -> handlePostLookup(request, startNanos, PostLookupHandler::parse);
      case "/get-online-features" -> handlePostLookup(request, startNanos, FeastHandler::parse);
      case "/v1/views" ->
          handleMetadataRequest(
              request, HttpSecurity.TokenScope.READ, MetadataHandlers::describeViews);
      case "/v1/alerts" ->
          handleMetadataRequest(
              request, HttpSecurity.TokenScope.READ, metadataHandlers::describeAlerts);
      case "/v1/runs" ->
          handleMetadataRequest(
              request, HttpSecurity.TokenScope.READ, MetadataHandlers::describeRuns);
      case "/v1/reports/parity" ->
          handleMetadataRequest(
              request,
              HttpSecurity.TokenScope.READ,
              layer -> MetadataHandlers.describeReport(layer, SavedReport.Kind.PARITY));
      case "/v1/reports/freshness" ->
          handleMetadataRequest(
              request,
              HttpSecurity.TokenScope.READ,
              layer -> MetadataHandlers.describeReport(layer, SavedReport.Kind.FRESHNESS));
      case "/v1/quarantine" ->
          handleMetadataRequest(
              request, HttpSecurity.TokenScope.ADMIN, MetadataHandlers::describeQuarantine);
      case "/" -> serveConsoleFile(request, "index.html");
      case String file
          when file.startsWith(CONSOLE_PREFIX)
              && ConsoleAssets.hasFile(file.substring(CONSOLE_PREFIX.length())) ->
          serveConsoleFile(request, file.substring(CONSOLE_PREFIX.length()));
      case "/v1/status" ->
          handleInlineGet(
              request,
              HttpSecurity.TokenScope.READ,
              HttpResponses.JSON,
              layer -> StatusResponse.serialize(service, layer));
      case "/v1/definition" ->
          handleInlineGet(
              request,
              HttpSecurity.TokenScope.ADMIN,
              "application/yaml",
              layer -> layer.getPlan().text().getBytes(UTF_8));
      case "/health/live" ->
          handleInlineGet(
              request, null, HttpResponses.JSON, _ -> "{\"live\":true}".getBytes(UTF_8));
      case "/health/ready", "/health" ->
          handleInlineGet(
              request, null, HttpResponses.JSON, layer -> checkReadiness(request, layer));
      case "/metrics" ->
          handleInlineGet(
              request,
              HttpSecurity.TokenScope.READ,
              "text/plain; version=0.0.4; charset=utf-8",
              layer -> service.getMetrics().scrape(layer, service.getStatus()).getBytes(UTF_8));
      case "/openapi.json" ->
          handleInlineGet(
              request,
              null,
              HttpResponses.JSON,
              _ -> ConsoleAssets.readResource(Routes.class, "openapi.json"));
      default -> {
        Matcher events = EVENTS_PATH.matcher(path);
        if (!events.matches()) {
          throw new HttpException(
              404, "There is nothing at this path. /openapi.json lists the calls.");
        }
        checkScopeAndMethod(request, HttpMethod.POST, HttpSecurity.TokenScope.WRITE);
        postEvents(request, events.group(1), startNanos);
      }
    }
  }

  private void handlePostLookup(HttpServerRequest request, long startNanos, BodyParser parser) {
    checkScopeAndMethod(request, HttpMethod.POST, HttpSecurity.TokenScope.READ);
    Map<String, String> query = UriDecoder.decodeQuery(request);
    lookupPool.runWithBody(
        request,
        body ->
            lookUp(
                request,
                postLookupTimer,
                startNanos,
                handler -> parser.parse(handler, body, query)));
  }

  private Future<byte[]> lookUp(
      HttpServerRequest request,
      Timer timer,
      long startNanos,
      Function<LookupHandler, LookupRequest> parser) {
    return recordDuration(
        timer,
        startNanos,
        visibilityGate.lookUp(
            layer -> parser.apply(getLookupHandler(layer)),
            request.getHeader(Consistency.HEADER),
            startNanos));
  }

  private void postEvents(HttpServerRequest request, String sourceName, long startNanos) {
    Map<String, String> query = EVENTS_PARAMETERS.matchKeys(UriDecoder.decodeQuery(request));
    boolean shouldWait = UriDecoder.parseFlag("wait", query.getOrDefault("wait", "true"));
    ingestPool.runWithBody(
        request,
        body -> {
          IngestHandler.Receipt receipt =
              service.withActiveLayer(layer ->
                  new IngestHandler(layer.getPlan(), producer).sendEvents(sourceName, body));
          return recordDuration(
              ingestTimer, startNanos, visibilityGate.acknowledge(receipt, shouldWait));
        });
  }

  /**
   * Answers a GET on the event loop, so {@code body} must not block. A null scope needs no token.
   */
  private void handleInlineGet(
      HttpServerRequest request,
      HttpSecurity.@Nullable TokenScope scope,
      CharSequence contentType,
      Function<ServingLayer, byte[]> body) {
    checkScopeAndMethod(request, HttpMethod.GET, scope);
    responses.send(request, 200, contentType, service.withActiveLayer(body));
  }

  /** Checks the token for {@code scope}, unless that is null, and then the method. */
  private void checkScopeAndMethod(
      HttpServerRequest request, HttpMethod method, HttpSecurity.@Nullable TokenScope scope) {
    if (scope != null) {
      security.requireScope(request, scope);
    }
    if (!request.method().equals(method)) {
      request.response().putHeader("allow", method.name());
      throw new HttpException(405, "This path takes " + method.name() + ".");
    }
  }

  private static Future<byte[]> recordDuration(Timer timer, long startNanos, Future<byte[]> reply) {
    return reply.onSuccess(_ -> timer.record(System.nanoTime() - startNanos, TimeUnit.NANOSECONDS));
  }

  /** Returns the handler for {@code layer}, which is cached until the deployment changes. */
  private LookupHandler getLookupHandler(ServingLayer layer) {
    LookupHandler handler = cachedLookupHandler;
    if (handler == null || !handler.getLayer().equals(layer)) {
      handler = new LookupHandler(layer, service.getMetrics());
      cachedLookupHandler = handler;
    }
    return handler;
  }

  private byte[] checkReadiness(HttpServerRequest request, ServingLayer layer) {
    String problem = layer.getStatus().problem();
    if (problem != null) {
      throw new HttpException(
          503,
          security.isAuthorized(request, HttpSecurity.TokenScope.READ)
              ? problem
              : "The server is not ready. /v1/status says why.");
    }
    return "{\"ready\":true}".getBytes(UTF_8);
  }

  /** Answers a GET on a worker thread. A failure to read Kafka or the lake gets status 503. */
  private void handleMetadataRequest(
      HttpServerRequest request,
      HttpSecurity.TokenScope scope,
      Function<ServingLayer, byte[]> body) {
    checkScopeAndMethod(request, HttpMethod.GET, scope);
    metadataPool.run(
        request,
        () -> {
          try {
            return Future.succeededFuture(service.withActiveLayer(body));
          } catch (TandemException e) {
            throw new HttpException(503, String.valueOf(e.getMessage()));
          }
        });
  }

  /**
   * Serves a console file without a token: it has no data, and a browser cannot send one for it.
   */
  private void serveConsoleFile(HttpServerRequest request, String name) {
    request
        .response()
        .putHeader("content-security-policy", ConsoleAssets.CONTENT_SECURITY_POLICY)
        .putHeader("x-content-type-options", "nosniff")
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache");
    handleInlineGet(
        request, null, ConsoleAssets.getContentType(name), _ -> ConsoleAssets.readFile(name));
  }
}
