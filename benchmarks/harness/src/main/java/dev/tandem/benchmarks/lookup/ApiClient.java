package dev.tandem.benchmarks.lookup;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Query;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A blocking client for Tandem's HTTP API. */
public record ApiClient(String url) {
  public static final int ROWS_PER_REQUEST = 1_000;

  private static final ObjectMapper MAPPER = new ObjectMapper();

  /** A GET if the body is empty, and otherwise a POST. */
  public record Request(String path, String body) {
    public static Request createGet(FeatureViewSpec view, Query query) {
      String key = view.global() ? "" : "/" + query.card();
      return new Request("/v1/features/" + view.name() + key + "?at=" + toInstant(query), "");
    }

    public static Request createPost(List<FeatureViewSpec> views, List<Query> queries) {
      String features =
          views.stream()
              .flatMap(view -> view.features().stream())
              .map(feature -> '"' + feature.name() + '"')
              .collect(joining(","));
      boolean keyed = !views.stream().allMatch(FeatureViewSpec::global);
      return new Request(
          "/v1/features",
          queries.stream()
              .map(query ->
                  (keyed ? "{\"card\":\"" + query.card() + "\"," : "{")
                      + "\"at\":\""
                      + toInstant(query)
                      + "\"}")
              .collect(joining(",", "{\"features\":[" + features + "],\"rows\":[", "]}")));
    }

    /** Creates a one-row request in the format of Feast's clients. */
    public static Request createFeastPost(FeatureViewSpec view, Query query) {
      return new Request(
          "/get-online-features",
          view.features().stream()
              .map(feature -> '"' + view.name() + ":" + feature.name() + '"')
              .collect(
                  joining(
                      ",",
                      "{\"entities\":{\"card\":[\""
                          + query.card()
                          + "\"],\"at\":[\""
                          + toInstant(query)
                          + "\"]},\"features\":[",
                      "]}")));
    }

    private static Instant toInstant(Query query) {
      return Instant.ofEpochMilli(query.ts());
    }
  }

  public JsonNode send(Request request) throws IOException {
    HttpURLConnection connection =
        (HttpURLConnection) URI.create(url + request.path()).toURL().openConnection(Proxy.NO_PROXY);
    connection.setReadTimeout(120_000);
    if (!request.body().isEmpty()) {
      connection.setDoOutput(true);
      connection.setRequestProperty("Content-Type", "application/json");
      try (OutputStream out = connection.getOutputStream()) {
        out.write(request.body().getBytes(StandardCharsets.UTF_8));
      }
    }
    if (connection.getResponseCode() != 200) {
      throw new IOException(
          request.path() + " gave " + MAPPER.readTree(connection.getErrorStream()));
    }
    try (InputStream response = connection.getInputStream()) {
      return MAPPER.readTree(response);
    }
  }

  /**
   * Returns whether, in each partition of {@code source}, all records before its end offset in
   * {@code offsets} are visible to lookups.
   */
  public boolean isVisible(String source, List<Long> offsets) throws IOException {
    JsonNode visible = send(new Request("/v1/status", "")).required("visible").path(source);
    return IntStream.range(0, offsets.size())
        .allMatch(i -> visible.path(i).asLong() >= offsets.get(i));
  }

  /** Returns the feature values of {@code views}, one map per query. */
  public List<Map<String, @Nullable Object>> fetchValues(
      List<FeatureViewSpec> views, List<Query> queries) throws IOException {
    List<Map<String, @Nullable Object>> values = new ArrayList<>();
    for (int from = 0; from < queries.size(); from += ROWS_PER_REQUEST) {
      List<Query> chunk = queries.subList(from, Math.min(from + ROWS_PER_REQUEST, queries.size()));
      for (JsonNode row : send(Request.createPost(views, chunk)).required("rows")) {
        values.add(
            MAPPER.convertValue(
                row.required("values"), new TypeReference<Map<String, @Nullable Object>>() {}));
      }
    }
    return values;
  }
}
