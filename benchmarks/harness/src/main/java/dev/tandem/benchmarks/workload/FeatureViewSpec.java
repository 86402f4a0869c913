package dev.tandem.benchmarks.workload;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** A feature view, keyed by card or global, over the events whose amount exceeds a threshold. */
public record FeatureViewSpec(
    String name, String source, boolean global, int amountThreshold, List<FeatureSpec> features) {
  public static final String SOURCE = "payments";
  public static final FeatureViewSpec CARD = createByCard("card", FeatureSpec.STANDARD);

  public static FeatureViewSpec createByCard(String name, List<FeatureSpec> features) {
    return new FeatureViewSpec(name, SOURCE, false, 0, features);
  }

  /** Returns a complete {@code tandem.yaml}. Each source's topic has the source's name. */
  public static String formatDefinition(List<FeatureViewSpec> views) {
    return "name: bench\nsources:\n"
        + views.stream().map(FeatureViewSpec::formatSourceYaml).distinct().collect(joining())
        + "views:\n"
        + views.stream().map(FeatureViewSpec::toYaml).collect(joining());
  }

  private String formatSourceYaml() {
    return """
      %1$s:
        topic: %1$s
        time: ts
        id: id
        columns: {id: string, card: string, merchant: string, amount: double, ts: timestamp(ms)}
    """
        .formatted(source);
  }

  private String toYaml() {
    return "  %s:\n    source: %s\n    key: [%s]\n".formatted(name, source, global ? "" : "card")
        + (amountThreshold == 0 ? "" : "    where: amount > " + amountThreshold + "\n")
        + "    features:\n"
        + features.stream()
            .map(feature ->
                "      %s: {%s, window: %s}\n"
                    .formatted(
                        feature.name(), feature.aggregate().setting(), feature.window().text()))
            .collect(joining());
  }
}
