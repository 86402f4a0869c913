package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.codec.Json;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.serving.http.Consistency;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem get}: looks up one key through {@link TandemClient}. */
@Command(name = "get", description = "Look up one key's features on the running server.")
final class GetCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "VIEW")
  private String view = "";

  @Parameters(
      index = "1..*",
      paramLabel = "KEY",
      description = "One value for each column of the view's key.")
  private List<String> key = new ArrayList<>();

  @Option(
      names = "--at",
      paramLabel = "TIME",
      description = "The time to look up at (default: now).")
  private @Nullable String at;

  @Option(
      names = "--features",
      paramLabel = "NAME,...",
      description = "The features to return (default: the view's).")
  private @Nullable String features;

  @Option(
      names = "--input",
      paramLabel = "NAME=VALUE",
      description = "An input of derived features, or another view's key.")
  private Map<String, String> inputs = new LinkedHashMap<>();

  @Option(names = "--explain", description = "Show each layer's part too.")
  private boolean explain;

  @Option(
      names = "--consistency",
      paramLabel = "LEVEL",
      description = "With strong, wait for all that Kafka has now (default: eventual).")
  private String consistency = "eventual";

  @Override
  public int run(Workspace workspace, Console console) {
    Map<String, @Nullable Object> query =
        Json.createObject("at", at, "features", features, "explain", explain);
    query.putAll(inputs);
    String path =
        Stream.concat(Stream.of(view), key.stream())
            .map(GetCommand::encodeUrl)
            .collect(Collectors.joining("/", "/v1/features/", "?"));
    byte[] result =
        TandemClient.require(workspace)
            .get(
                path
                    + query.entrySet().stream()
                        .filter(entry -> entry.getValue() != null)
                        .map(entry ->
                            encodeUrl(entry.getKey())
                                + "="
                                + encodeUrl(String.valueOf(entry.getValue())))
                        .collect(Collectors.joining("&")),
                Map.of(Consistency.HEADER, encodeUrl(consistency)));
    if (console.json()) {
      console.out().println(new String(result, UTF_8));
    } else {
      console.printTable("", buildTable(result));
    }
    return ExitStatus.SUCCESS;
  }

  private List<List<String>> buildTable(byte[] result) {
    Map<String, String> parts = Json.parseFields(result);
    Map<String, String> asOf = parseMembers(parts, "as_of");
    Map<String, String> layers = parseMembers(parts, "explain");
    List<List<String>> rows =
        new ArrayList<>(
            List.of(
                explain
                    ? List.of("feature", "value", "batch", "speed", "as of")
                    : List.of("feature", "value", "as of")));
    parseMembers(parts, "values")
        .forEach((name, value) -> {
          List<String> row = new ArrayList<>(List.of(name, value));
          if (explain) {
            Stream.of("batch", "speed")
                .forEach(layer -> row.add(parseMembers(layers, layer).getOrDefault(name, "")));
          }
          String time =
              asOf.getOrDefault(name, "null").replace("\"", "").replace("null", "no batch yet");
          row.add(
              time
                  + (parts.getOrDefault("stale", "").contains('"' + name + '"') ? " (stale)" : ""));
          rows.add(row);
        });
    return rows;
  }

  private static Map<String, String> parseMembers(Map<String, String> parent, String name) {
    return Json.parseFields(parent.getOrDefault(name, "{}").getBytes(UTF_8));
  }

  private static String encodeUrl(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
