package dev.tandem.features.definition;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.plan.FeatureReference;
import dev.tandem.features.value.InvalidValueException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Compiles {@code feature_services}: named lists of features, each as {@code feature} or {@code
 * view:feature}, or as the name of a feature view for all its features.
 */
final class FeatureServiceReader {
  private FeatureServiceReader() {}

  static Map<String, List<String>> read(YamlNode root, FeatureGraphBuilder featureGraph) {
    Map<String, List<String>> services = new LinkedHashMap<>();
    for (YamlNode service : root.findEntries("feature_services")) {
      List<String> features =
          service.getItems().stream()
              .flatMap(item -> item.read(text -> resolveFeatures(text, featureGraph)).stream())
              .distinct()
              .toList();
      if (features.isEmpty()) {
        throw service.createKeyError(
            "'" + service.name() + "' has no features. List some, as in [uses_5m, avg_30d]");
      }
      services.put(service.getIdentifier(), features);
    }
    return Collections.unmodifiableMap(services);
  }

  private static List<String> resolveFeatures(String text, FeatureGraphBuilder featureGraph) {
    Map<String, String> viewByFeature = featureGraph.getViewByFeature();
    FeatureReference reference = FeatureReference.parse(text);
    String feature = reference.feature();
    if (reference.existsIn(viewByFeature)) {
      return List.of(feature);
    }
    List<String> viewFeatures = featureGraph.getFeaturesByView().get(text);
    if (viewFeatures == null) {
      throw new InvalidValueException(
          text,
          "is no feature or view. "
              + (viewByFeature.containsKey(feature)
                  ? "That feature is of the view " + viewByFeature.get(feature)
                  : NameSuggestions.suggest(feature, viewByFeature.keySet())));
    }
    return viewFeatures;
  }
}
