package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.broker.EmbeddedKafka;
import dev.tandem.cli.TestProject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Request names, per-row errors, the reply limit, and the values that Feast's client accepts. */
class LookupApiTest {
  /** So many copies of a note exceed the largest reply limit, 128 MiB. */
  private static final int COPY_COUNT = 300;

  private static final int NOTE_LENGTH = 450_000;
  private static final String DEFINITION =
      """
      name: shop
      sources:
        payments: {time: ts, columns: {card_id: string, x: long, note: string, ts: timestamp}}
      views:
        card:
          source: payments
          key: [card_id]
          features:
            total: {agg: sum(x), window: lifetime}
            amounts: {agg: collect_list(x), window: lifetime}
            counts: {agg: histogram(x), window: lifetime}
          inputs: {TX_AMOUNT: long}
          derived: {projected: total + TX_AMOUNT}
        notes:
          source: payments
          key: [card_id]
          features:
            last_note: {agg: last(note), window: lifetime}
          derived: {%s}
      """
          .formatted(
              IntStream.range(0, COPY_COUNT)
                  .mapToObj(i -> "copy" + i + ": last_note")
                  .collect(Collectors.joining(", ")));

  private static EmbeddedKafka broker;
  private static TestProject project;
  private static InProcessLayers layers;
  private static ApiClient client;

  @BeforeAll
  static void startLayers(@TempDir Path directory) throws IOException {
    broker = EmbeddedKafka.start(directory.resolve("broker"));
    project = TestProject.create(directory, DEFINITION, "kafka = " + broker.getAddress());
    layers = new InProcessLayers(project);
    client = layers.getClient();
    client
        .post(
            "/v1/sources/payments/events",
            """
            {"card_id": "c1", "x": 1, "ts": "2025-01-01"}
            {"card_id": "c1", "x": 10, "ts": "2025-03-01"}
            {"card_id": "overflow", "x": 9223372036854775807, "ts": "2025-01-01"}
            {"card_id": "overflow", "x": 1, "ts": "2025-01-01"}
            {"card_id": "large", "note": "%s", "ts": "2025-01-01"}
            """
                .formatted("n".repeat(NOTE_LENGTH)))
        .requireOk();
    await()
        .atMost(InProcessLayers.TIMEOUT)
        .until(() ->
            client.get("/v1/status").body().at("/sources/payments/records/counted").asInt() == 5);
  }

  @AfterAll
  static void stopLayers() {
    layers.close();
    broker.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /v1/features/card/c1?At=2025-02-01&txAmount=5&Features=projected | | /values/projected
          /v1/features | {"features": ["projected"], "rows": [{"card_id": "c1", "At": "2025-02-01", "tx_amount": 5}]} | /rows/0/values/projected
          /v1/features | {"Features": ["projected"], "ROWS": [{"cardId": "c1", "at": "2025-02-01", "TX_AMOUNT": 5}]} | /rows/0/values/projected
          /get-online-features | {"features": ["card:projected"], "entities": {"card_id": ["c1"], "At": ["2025-02-01"], "TX_AMOUNT": [5]}} | /results/1/values/0
          /get-online-features | {"features": ["card:projected"], "Entities": {"cardId": ["c1"], "at": ["2025-02-01"], "tx_amount": [5]}} | /results/1/values/0
          """)
  void requestNamesMatchAsRecordFieldsDo(String path, String body, String pointer) {
    assertThat(send(path, body).requireOk().at(pointer)).hasToString("6");
  }

  @Test
  void getCommandMatchesInputNames() {
    assertThat(project.tryRun("get", "card", "c1", "--input=tx_amount=5", "--json").out())
        .contains("\"projected\":16");
  }

  @Test
  void feastReplyUsesTheRequestedEntityName() {
    String body =
        """
        {"features": ["card:total"], "fullFeatureNames": true, "entities": {"cardId": ["c1"]}}
        """;

    assertThat(send("/get-online-features", body).requireOk().at("/metadata/feature_names"))
        .hasToString("[\"cardId\",\"card__total\"]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /v1/features/card/c1?tx_amount=1&txAmount=2 |
          /v1/features | {"rows": [{"card_id": "c1", "tx_amount": 1, "txAmount": 2}]}
          /get-online-features | {"features": ["card:projected"], "entities": {"card_id": ["c1"], "tx_amount": [1], "txAmount": [2]}}
          """)
  void ambiguousNamesAreRejected(String path, String body) {
    ApiClient.Response response = send(path, body);

    assertThat(response.status()).isEqualTo(400);
    assertThat(response.getDetail()).contains("'tx_amount'", "'txAmount'", "'TX_AMOUNT'");
  }

  @Test
  void aFailedRowHasAnErrorAndTheOtherRowsHaveValues() {
    JsonNode rows =
        send(
                "/v1/features",
                """
                {"features": ["total"], "rows": [{"card_id": "overflow"}, {"card_id": "%s"}, {"card_id": "c1"}]}
                """
                    .formatted("k".repeat(4_097)))
            .requireOk()
            .get("rows");

    assertThat(rows.get(0).has("values")).isFalse();
    assertThat(rows.at("/0/error/status").asInt()).isEqualTo(422);
    assertThat(rows.at("/0/error/detail").asText()).contains("total", "does not fit a long");
    assertThat(rows.at("/1/error/detail").asText()).contains("more than 4096 characters");
    assertThat(rows.at("/2/values")).hasToString("{\"total\":11}");
  }

  @Test
  void aFailedFeastRowIsInvalidAndTheOtherRowsArePresent() {
    JsonNode reply =
        send(
                "/get-online-features",
                """
                {"features": ["card:total"], "entities": {"card_id": ["c1", "overflow"]}}
                """)
            .requireOk();

    assertThat(reply.at("/results/1/values")).hasToString("[11,null]");
    assertThat(reply.at("/results/1/statuses/1").asText()).isEqualTo("INVALID");
    assertThat(reply.at("/errors/0/row").asInt()).isEqualTo(1);
    assertThat(reply.at("/errors/0/error/detail").asText()).contains("does not fit a long");
  }

  @Test
  void feastGetsNullForAnEmptyListOrMap() {
    JsonNode reply =
        send(
                "/get-online-features",
                """
                {"features": ["card:amounts", "card:counts"], "entities": {"card_id": ["unknown", "c1"]}}
                """)
            .requireOk();

    assertThat(reply.at("/results/1/values")).hasToString("[null,[1,10]]");
    assertThat(reply.at("/results/2/values")).hasToString("[null,{\"1\":1,\"10\":1}]");
    assertThat(reply.at("/results/1/statuses/0").asText()).isIn("NULL_VALUE", "OUTSIDE_MAX_AGE");
  }

  @Test
  void getHasTheReplyLimit() {
    assertThat(client.get("/v1/features/notes/large").status()).isEqualTo(413);
    assertThat(client.get("/v1/features/notes/large?features=copy0").status()).isEqualTo(200);
  }

  @Test
  void aRowThatExceedsTheReplyLimitAloneFailsAlone() {
    JsonNode rows =
        send("/v1/features", "{\"rows\": [{\"card_id\": \"large\"}, {\"card_id\": \"c1\"}]}")
            .requireOk()
            .get("rows");

    assertThat(rows.at("/0/error/status").asInt()).isEqualTo(413);
    assertThat(rows.at("/1/values/total").asInt()).isEqualTo(11);
  }

  @Test
  void rowsThatExceedTheReplyLimitTogetherFailTheCall() {
    String rows = "{\"card_id\": \"large\"},".repeat(COPY_COUNT) + "{\"card_id\": \"c1\"}";

    assertThat(
            send("/v1/features", "{\"features\": [\"copy0\"], \"rows\": [" + rows + "]}").status())
        .isEqualTo(413);
  }

  private static ApiClient.Response send(String path, String body) {
    return body == null ? client.get(path) : client.post(path, body);
  }
}
