package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/**
 * A headless Chromium that resolves only the loopback address. Screenshots are written to {@code
 * target/screenshots}.
 */
record Browser(ChromeDriver driver) implements AutoCloseable {
  static Browser start(Path directory) {
    ChromeOptions options =
        new ChromeOptions()
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + directory.resolve("browser"));
    ExternalService.findOnPath("chromium").ifPresent(path -> options.setBinary(path.toFile()));
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "SEVERE"));
    Browser browser =
        new Browser(
            new ChromeDriver(
                new ChromeDriverService.Builder()
                    .usingDriverExecutable(
                        Path.of(ExternalService.requireProgram("chromedriver")).toFile())
                    .build(),
                options));
    browser.resize(1_200, 800);
    return browser;
  }

  void resize(int width, int height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  /** Opens {@code url}, and waits until the page shows {@code texts}. */
  void open(String url, String... texts) {
    driver.get(url);
    awaitText(texts);
  }

  /** Waits until the page shows {@code texts}. Table cells and lines are separated by one space. */
  void awaitText(String... texts) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() ->
            assertThat(
                    String.valueOf(executeScript("return document.body.innerText"))
                        .replaceAll("\\s+", " "))
                .contains(texts));
  }

  void typeKeys(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  Object executeScript(String script) {
    return driver.executeScript(script);
  }

  void saveScreenshot(String name) {
    LocalFiles.replace(
        Path.of("target/screenshots", name + ".png"),
        temporaryFile -> Files.write(temporaryFile, driver.getScreenshotAs(OutputType.BYTES)));
  }

  /** Returns the errors that the page has logged since the previous call. */
  List<String> drainErrors() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::getMessage)
        .toList();
  }

  @Override
  public void close() {
    driver.quit();
  }
}
