package dev.tandem.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.features.error.TandemException;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpApiTest {
  private static final String AT = "1970-01-01T00:30:00Z";
  private static final HttpClient CLIENT = HttpClient.newHttpClient();
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static ServingFixture fixture;
  private static ServingService service;
  private static HttpApi api;
  private static int port;

  @BeforeAll
  static void startServer(@TempDir Path directory) throws Exception {
    fixture = new ServingFixture(directory);

    fixture.applyEvent(0, 0, "1", "Zoë/東京 ?+%", 4);
    fixture.applyEvent(0, 1, "2", "huge", Long.MAX_VALUE);
    fixture.applyEvent(0, 2, "3", "huge", 1);
    fixture.applyEvent(0, 3, "4", "7", 1);
    service = fixture.startService();
    port = HttpApi.findFreePort(HttpSecurity.LOCAL, 0);
    api = new HttpApi(service, fixture.kafka, HttpSecurity.LOCAL, port);
  }

  @AfterAll
  static void stopServer() {
    api.close();
    service.close();
    fixture.close();
  }

  @Test
  void aGetReturnsOneResult() throws Exception {
    JsonNode result =
        parseSuccess(
            sendGet(
                "/v1/features/v/Zo%C3%AB%2F%E6%9D%B1%E4%BA%AC%20%3F+%25?at=1970-01-01T01:30:00+01:00&offer=2&explain=true"));
    assertThat(result.get("at").asText()).isEqualTo(AT);
    assertThat(result.get("values").toString())
        .isEqualTo("{\"n\":1,\"total\":4,\"nightly\":null,\"share\":0.5,\"of_all\":0.25}");
    assertThat(result.get("explain").toString())
        .isEqualTo("{\"batch\":{\"n\":0,\"total\":0},\"speed\":{\"n\":1,\"total\":4}}");
    assertThat(result.at("/as_of/share").asText())
        .isEqualTo(result.at("/as_of/total").asText())
        .endsWith("Z");
    assertThat(result.at("/as_of/nightly").isNull()).isTrue();
    assertThat(result.get("stale").toString()).contains("nightly");
    assertThat(parseSuccess(sendGet("/v1/features/all")).at("/values/everyone").asLong())
        .isEqualTo(4);
  }

  @Test
  void aPostReturnsRowsInOrder() throws Exception {
    String rows =
        IntStream.range(0, 10_000)
            .mapToObj(i -> "{\"k\": " + i % 10 + ", \"other\": {\"k\": 1}}")
            .collect(Collectors.joining(","));
    JsonNode results =
        parseSuccess(
                sendPost("/v1/features", "{\"rows\": [" + rows + "], \"features\": [\"total\"]}"))
            .get("rows");
    assertThat(results).hasSize(10_000);
    assertThat(IntStream.range(0, 10_000))
        .allMatch(i ->
            results
                .get(i)
                .get("values")
                .toString()
                .equals(i % 10 == 7 ? "{\"total\":1}" : "{\"total\":0}"));
    assertThat(sendPost("/v1/features", "{\"rows\": [" + rows + ", {\"k\": 1}]}").statusCode())
        .isEqualTo(413);
    assertThat(
            parseSuccess(sendPost("/v1/features", "{\"rows\": [{\"k\": null}]}"))
                .at("/rows/0/values/n")
                .toString())
        .isEqualTo("0");
  }

  @Test
  void postedEventsAreSentAndInvalidLinesReported() throws Exception {
    JsonNode reply =
        parseSuccess(
            sendPost(
                "/v1/sources/s/events?wait=false",
                "{\"k\": \"é\", \"ts\": \"2025-01-01\"}\r\n\n{\"k\": \"a\"}"));
    assertThat(reply.get("received").asInt()).isEqualTo(2);
    assertThat(reply.get("rejects").toString()).contains("\"line\":3", "no event time");
    try (TopicAdmin topics = fixture.kafka.createTopicAdmin()) {
      assertThat(
              topics.getLastStableOffsets("t.s").offsets().stream()
                  .mapToLong(Long::longValue)
                  .sum())
          .isEqualTo(4 + 2);
    }
    assertThat(sendPost("/v1/sources/s/events", "x".repeat(2 << 20)).statusCode()).isEqualTo(413);
    assertThat(sendPost("/v1/sources/s/events", "\n".repeat(17 << 20)).statusCode()).isEqualTo(413);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /v1/features/vv/a | | 404 | Did you mean 'v'?
          /v1/features/v | | 400 | /v1/features/v/{k}
          /v1/features/v/a?at=yesterday | | 400 | at: 'yesterday'
          /v1/features/v/a?ofer=1 | | 400 | Did you mean 'offer'?
          /v1/features/v/%FF | | 400 | UTF-8
          /v1/features/v/huge | | 422 | does not fit a long
          /v1/features | | 405 | POST
          /nothing | | 404 | openapi
          /v1/features | {"rows": [{"k": "a"}], "features": ["totl"]} | 400 | Did you mean 'total'?
          /v1/features | {"rows": [{"k": "a"}, {"key": "a"}]} | 400 | rows[1]: it has no 'k'
          /v1/features | {"rows": [{"k": "a", "offer": "much"}]} | 400 | rows[0]: offer: 'much'
          /v1/features | {"rows": [1]} | 400 | rows[0]
          /v1/features | {"rows": [ | 400 | not valid JSON
          /v1/features | {"row": []} | 400 | Did you mean 'rows'?
          /v1/sources/z/events | {} | 404 | no source 'z'
          /get-online-features | {"features": ["total"], "entities": {"k": []}} | 400 | Did you mean 'v:total'?
          /get-online-features | {"features": ["all:total"], "entities": {"k": []}} | 404 | Did you mean 'v:total'?
          /get-online-features | {"feature_service": "scorin", "entities": {}} | 404 | Did you mean 'scoring'?
          /get-online-features | {"features": ["v:share"], "entities": {"k": [1]}} | 400 | need 'offer'
          /get-online-features | {"features": ["v:n"], "entities": {"k": [1], "b": []}} | 400 | differ in length
          /get-online-features | {"features": ["v:n"], "entities": {"k": "a"}} | 400 | is a list
          /get-online-features | {"features": ["v:n"], "entities": {"k": [ | 400 | not valid JSON
          /get-online-features | {"features": ["v:n"]} | 400 | no 'entities'
          """)
  void anInvalidRequestGetsAProblemDocument(String path, String body, int status, String detail)
      throws Exception {
    HttpResponse<String> response = body == null ? sendGet(path) : sendPost(path, body);
    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(response.headers().firstValue("content-type")).contains("application/problem+json");
    JsonNode problem = MAPPER.readTree(response.body());
    assertThat(problem.get("detail").asText()).contains(detail);
    assertThat(problem.get("code").asText())
        .isEqualTo(status == 422 ? "INVALID_DATA" : "INVALID_ARGUMENT");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/v1/status/",
        "//v1/status",
        "/v1/x/../status",
        "/v1/%73tatus",
        "/console/x",
        "/console/"
      })
  void aPathMustMatchExactly(String path) throws Exception {
    assertThat(sendGet(path).statusCode()).isEqualTo(404);
  }

  @Test
  void aCrossOriginRequestIsRejected() throws Exception {
    assertThat(
            sendRequest(
                    buildRequest("/v1/sources/s/events")
                        .header("origin", "http://localhost:1")
                        .POST(HttpRequest.BodyPublishers.ofString("{}")))
                .statusCode())
        .isEqualTo(403);
  }

  @Test
  void theFeastEndpointRepliesInFeastsFormat() throws Exception {
    JsonNode reply =
        parseSuccess(
            sendPost(
                "/get-online-features",
                """
                {"features": ["v:share", "v:total", "v:nightly"], "feature_service": null, "include_feature_view_version_metadata": false,
                 "entities": {"offer": [2, 3], "unused": [0, 0], "k": [7, "nobody"]}}\
                """));

    assertThat(reply.at("/metadata/feature_names").toString())
        .isEqualTo("[\"k\",\"share\",\"total\",\"nightly\"]");
    assertThat(reply.findValues("values"))
        .hasToString("[[\"7\",\"nobody\"], [2.0,null], [1,0], [null,null]]");
    assertThat(reply.at("/results/0/event_timestamps/1").asText())
        .isEqualTo("1970-01-01T00:00:00Z");
    assertThat(reply.at("/results/1/statuses/1").asText()).isEqualTo("NOT_FOUND");
    assertThat(reply.at("/results/2/event_timestamps/0").asText()).startsWith("20").endsWith("Z");
    assertThat(
            parseSuccess(
                    sendPost(
                        "/get-online-features",
                        "{\"feature_service\": \"scoring\", \"full_feature_names\": true,"
                            + " \"entities\": {\"k\": [\"7\"]}}"))
                .at("/metadata/feature_names")
                .toString())
        .isEqualTo("[\"k\",\"v__total\",\"all__everyone\"]");
    // No speed layer runs here, so the values go stale.
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() ->
            sendPost("/get-online-features", "{\"features\": [\"all:everyone\"], \"entities\": {}}")
                .body()
                .contains("\"values\":[4],\"statuses\":[\"OUTSIDE_MAX_AGE\"]"));
  }

  @Test
  void keysAndNestingHaveLimits() throws Exception {
    assertThat(sendGet("/v1/features/v/" + "k".repeat(4_096)).statusCode()).isEqualTo(200);
    assertThat(sendGet("/v1/features/v/" + "k".repeat(4_097)).body())
        .contains("more than 4096 characters");
    assertThat(
            sendPost(
                    "/v1/features",
                    "{\"rows\": [{\"k\": \"a\", \"deep\": " + "[".repeat(100_000) + "}]}")
                .body())
        .contains("400", "nesting depth");
  }

  @Test
  void everyDocumentedGetReturns200() throws Exception {
    for (Map.Entry<String, JsonNode> path :
        parseSuccess(sendGet("/openapi.json")).get("paths").properties()) {
      if (path.getValue().has("get")) {
        assertThat(
                sendGet(path.getKey().replace("{view}/{key}", "v/a").replace("{view}", "all"))
                    .statusCode())
            .as(path.getKey())
            .isEqualTo(200);
      }
    }
    assertThat(sendGet("/metrics").body())
        .contains(
            "tandem_records_total{outcome=\"counted\",source=\"s\"}",
            "tandem_ready 1",
            "tandem_freshness_seconds{source=\"s\"}",
            "tandem_lag_records{source=\"s\"}",
            "tandem_batch_age_seconds",
            "outcome=\"late\"",
            "tandem_request_seconds_bucket{call=\"get\"",
            "tandem_state_bytes{store=\"local\"}");
  }

  @Test
  void aPortInUseIsReportedWithItsOption() {
    assertThatThrownBy(() -> HttpApi.findFreePort(HttpSecurity.LOCAL, port))
        .isInstanceOf(TandemException.class)
        .hasMessageContainingAll("port " + port, "--port");
  }

  private static JsonNode parseSuccess(HttpResponse<String> response) throws IOException {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return MAPPER.readTree(response.body());
  }

  private static HttpRequest.Builder buildRequest(String path) {
    return HttpRequest.newBuilder(URI.create(HttpSecurity.LOCAL.getUrl(port) + path));
  }

  private static HttpResponse<String> sendGet(String path) throws Exception {
    return sendRequest(buildRequest(path));
  }

  private static HttpResponse<String> sendPost(String path, String body) throws Exception {
    return sendRequest(buildRequest(path).POST(HttpRequest.BodyPublishers.ofString(body)));
  }

  private static HttpResponse<String> sendRequest(HttpRequest.Builder request) throws Exception {
    return CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
