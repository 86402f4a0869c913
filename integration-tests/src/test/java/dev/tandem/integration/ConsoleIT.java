package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.cli.CommandResult;
import dev.tandem.features.codec.Json;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** Operates the web console of a running project in a browser. */
class ConsoleIT {
  private static final String MARKUP = "</script><img src=x onerror=document.title='run'>";
  private static final String READ_TOKEN = "read-0123456789abcdef";
  private static final String ADMIN_TOKEN = "admin-0123456789abcdef";
  private static final List<String> PAGES =
      List.of("overview", "features", "lookup", "runs", "quarantine", "parity", "freshness");

  @TempDir Path directory;
  private final Instant now = Instant.now();
  private Browser browser;
  private String url;

  @Test
  void consoleIsOperableByKeyboardAndExplainsEmptyAndErrorStates() throws Exception {
    Files.writeString(
        directory.resolve("tandem.yaml"),
        """
        name: shop
        sources:
          orders: {time: ts, columns: {who: string, x: long, ts: timestamp}, gate: {clean: {measure: quarantined, max: 0%, else: warn}}}
        views:
          person:
            source: orders
            key: [who]
            features:
              total: {agg: sum(x), window: lifetime}
              orders_1h: {agg: count(*), window: sliding 1h}
              nightly: {agg: count(*), window: lifetime, refresh: 3650d}
            alerts: {big: {when: total > 1000000, every: 1s}}
        """);
    Files.writeString(
        directory.resolve(Settings.FILE_NAME),
        "tokens.read = " + READ_TOKEN + "\ntokens.admin = " + ADMIN_TOKEN);
    try (ChildProcess up = ChildProcess.startUp(directory);
        Browser started = Browser.start(directory)) {
      browser = started;
      url = TandemClient.require(new Workspace(directory, "test", Map.of())).url() + "/#";
      checkEmptyStatesAndTokens();
      checkLookupPage();
      checkReportPages();
      browser.resize(360, 740);
      for (String page : PAGES) {
        browser.open(url + page, page.equals("overview") ? "Sources" : "Tandem");
        await()
            .until(() ->
                !browser
                    .executeScript("return document.querySelectorAll('section').length")
                    .equals(0L));
        browser.saveScreenshot("narrow-" + page);
        assertThat((Long) browser.executeScript("return document.documentElement.scrollWidth"))
            .as(page)
            .isLessThanOrEqualTo(360);
        assertThat(browser.executeScript("return document.images.length")).isEqualTo(0L);
      }
      assertThat(browser.drainErrors()).isEmpty();

      browser.open(url + "overview", "Ready");
      send(
          Stream.of(formatOrder("overflow", Long.MAX_VALUE, 2)),
          Stream.of(formatOrder("overflow", Long.MAX_VALUE, 1)));
      browser.awaitText(
          "cannot be evaluated", "big {\"who\": \"overflow\"}", "the sum does not fit a long");
      browser.saveScreenshot("alert-error");
      assertThat(up.stop()).isZero();
      browser.awaitText("The server does not answer");
      browser.open(url + "runs", "This page cannot be shown", "Try again");
      checkSavedReports();
    }
  }

  private void checkEmptyStatesAndTokens() {
    browser.open(url + "overview", "This page needs a token");
    browser.typeKeys("not-the-token", Keys.ENTER);
    browser.awaitText("does not know that token");
    browser.typeKeys(READ_TOKEN, Keys.ENTER);
    browser.awaitText(
        "Ready", "None yet", "Not checked", "None is firing", "Stale features nightly");
    browser.saveScreenshot("empty");
    browser.open(
        url + "features",
        "total sum(x) over lifetime long live: batch + speed",
        "batch, every 3650d");
    browser.open(url + "runs", "No batch has run yet");
    browser.open(url + "freshness", "No report yet", "tandem freshness ROWS");
    browser.open(url + "quarantine", "needs a token with the admin scope");
    browser.typeKeys(ADMIN_TOKEN, Keys.ENTER);
    browser.awaitText("No record is quarantined");
    assertThat(browser.drainErrors())
        .isNotEmpty()
        .allMatch(error -> error.matches(".*status of 40[13].*"));
  }

  private void checkLookupPage() throws IOException {
    Random random = new Random(1);
    send(
        IntStream.range(0, 1_200)
            .mapToObj(i -> formatOrder("p" + i % 300, 1 + random.nextInt(50), 60L * i)),
        Stream.of(formatOrder(MARKUP, 5, 5), "{\"x\": " + Json.toText(MARKUP) + "}"));
    browser.driver().navigate().refresh();
    browser.awaitText("No record is quarantined");
    browser.typeKeys(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER);
    browser.awaitText("Type a key");
    browser.typeKeys(Keys.TAB, Keys.TAB, MARKUP, Keys.ENTER);
    browser.awaitText("total 5 0 5");
    CommandResult.runSuccessfully(directory, "batch");
    browser.awaitText("total 5 5 0", "Batch view 1 took over");
    send(
        Stream.of(formatOrder(MARKUP, 7, 1), formatOrder("whale", (1L << 53) + 1, 1)), Stream.of());
    browser.awaitText("total 12 5 7");
    assertThat(
            browser.executeScript(
                "return document.querySelector('.chart').chart.data.datasets.map(line => [...new"
                    + " Set(line.data)].join()).join(' ')"))
        .isEqualTo("0,5 5,0,7 5,12");
    browser.saveScreenshot("lookup");
    browser.typeKeys(Keys.TAB, "yesterday", Keys.ENTER);
    browser.awaitText("'yesterday' is not an ISO 8601 time");
    assertThat(browser.drainErrors()).allMatch(error -> error.contains("status of 400"));
    browser.executeScript(
        "const form = document.forms[0]; form.who.value = 'whale'; form.at.value = '';"
            + " form.requestSubmit()");
    browser.awaitText("total 9007199254740993 0 9007199254740993");
    browser.executeScript(
        "const form = document.forms[0]; form.at.value = '2001-01-01'; form.requestSubmit()");
    browser.awaitText("2001-01-01T00:00:00Z is earlier");
    assertThat(browser.drainErrors()).allMatch(error -> error.contains("status of 400"));
  }

  private void checkReportPages() throws IOException {
    CommandResult.runSuccessfully(directory, "batch");
    CommandResult.runSuccessfully(
        directory,
        "parity",
        "--cuts",
        1,
        "--records",
        200,
        "--html",
        directory.resolve("parity.html"));
    Path rows =
        Files.write(
            directory.resolve("rows.jsonl"),
            IntStream.range(0, 100)
                .mapToObj(i ->
                    Json.toText(
                        Json.createObject(
                            "who", "p" + i, "at", now.minusSeconds(60L * i), MARKUP, i % 7)))
                .toList());
    CommandResult.runSuccessfully(
        directory,
        "freshness",
        rows,
        "--label",
        MARKUP,
        "--html",
        directory.resolve("freshness.html"));
    Map.of(
            "overview",
            List.of(
                "Parity holds", "View 2", "big {\"who\": \"whale\"}", "Every feature is current"),
            "runs",
            List.of("Feature drift", "Run 1", "1 failed check", "total 302"),
            "quarantine",
            List.of("1 record: x: the value is not a number", MARKUP, "partition"),
            "parity",
            List.of("Parity holds", "batch at once"),
            "freshness",
            List.of("feature recommended spread 1h", "The error in predicting " + MARKUP))
        .forEach((page, texts) -> {
          browser.open(url + page, texts.toArray(String[]::new));
          browser.saveScreenshot(page);
        });
  }

  private void checkSavedReports() {
    browser.resize(1_200, 1_300);
    assertThat(browser.drainErrors()).allMatch(error -> error.contains("ERR_"));
    browser.open(directory.resolve("parity.html").toUri().toString(), "Parity holds");
    browser.open(
        directory.resolve("freshness.html").toUri().toString(),
        "The error in predicting " + MARKUP,
        "trained live, served nightly");
    browser.saveScreenshot("saved");
    assertThat(
            browser.executeScript(
                "return [document.images.length,"
                    + " document.querySelectorAll('canvas[width]').length]"))
        .isEqualTo(List.of(0L, 3L));
    assertThat(browser.drainErrors())
        .allMatch(error -> error.contains("ERR_") && error.contains("/v1/"));
  }

  private void send(Stream<String> records, Stream<String> additionalRecords) throws IOException {
    CommandResult.runSuccessfully(
        directory,
        "send",
        "--wait",
        Files.write(
            directory.resolve("sent.jsonl"), Stream.concat(records, additionalRecords).toList()));
  }

  private String formatOrder(String who, long x, long secondsAgo) {
    return Json.toText(Json.createObject("who", who, "x", x, "ts", now.minusSeconds(secondsAgo)));
  }
}
