package dev.tandem.serving.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.value.Micros;
import dev.tandem.storage.report.SavedReport;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Set;

/** The web console's static files, all of which come from the class path. Thread-safe. */
public final class ConsoleAssets {
  /** The Content-Security-Policy header, which allows only these files and this server's API. */
  public static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

  private static final Set<String> FILE_NAMES =
      Set.of(
          "index.html",
          "style.css",
          "chart.js",
          "parts.js",
          "reports.js",
          "lookup.js",
          "pages.js",
          "console.js");
  private static final String CHART_JS_RESOURCE =
      "/META-INF/resources/webjars/chart.js/4.5.1/dist/chart.umd.min.js";

  private ConsoleAssets() {}

  /** Returns whether {@code name} is one of the console's files. */
  public static boolean hasFile(String name) {
    return FILE_NAMES.contains(name);
  }

  /** Returns the Content-Type of the file {@code name}. */
  public static String getContentType(String name) {
    return "text/" + name.replaceFirst(".*\\.", "").replace("js", "javascript") + "; charset=utf-8";
  }

  /** Returns the content of the file {@code name}, for which {@link #hasFile} must be true. */
  public static byte[] readFile(String name) {
    return readResource(ConsoleAssets.class, name.equals("chart.js") ? CHART_JS_RESOURCE : name);
  }

  /**
   * Returns the content of the class path resource {@code name}, relative to {@code anchorClass}.
   */
  public static byte[] readResource(Class<?> anchorClass, String name) {
    try (InputStream in = requireNonNull(anchorClass.getResourceAsStream(name), name)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Renders {@code report} as a self-contained HTML document, with its scripts and styles inline.
   */
  public static String renderReportPage(SavedReport.Kind kind, SavedReport report) {
    // JSON has a < only inside strings, where an escape means the same and cannot end the script.
    return """
    <!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
    <title>Tandem's %s report</title>
    <style>%s</style>
    </head>
    <body>
    <main><h1>Tandem's %1$s report</h1></main>
    <script>%s</script>
    <script>%s
    %s
    document.querySelector("main").append(h("div", {}, note(`From ${moment("%s")}.`), REPORTS.%1$s(JSON.parse(%s))));
    </script>
    </body>
    </html>
    """
        .formatted(
            kind,
            readText("style.css"),
            readText("chart.js"),
            readText("parts.js"),
            readText("reports.js"),
            Micros.format(report.savedAt()),
            Json.toText(report.json()).replace("<", "\\u003c"));
  }

  private static String readText(String name) {
    return new String(readFile(name), UTF_8);
  }
}
