package dev.tandem.features.plan;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A feature name as users write it: {@code feature}, or {@code view:feature} as in Feast.
 *
 * @param view the name of the feature view; null if the reference is unqualified
 */
public record FeatureReference(@Nullable String view, String feature) {
  /** Splits {@code text} at its first colon. It does not check that the names exist. */
  public static FeatureReference parse(String text) {
    int colonIndex = text.indexOf(':');
    return new FeatureReference(
        colonIndex < 0 ? null : text.substring(0, colonIndex), text.substring(colonIndex + 1));
  }

  /** Returns whether the reference names a feature view. */
  public boolean isQualified() {
    return view != null;
  }

  /**
   * Returns whether the feature exists and, if this reference is qualified, is in that feature
   * view.
   *
   * @param viewByFeature maps each feature's name to the name of its feature view
   */
  public boolean existsIn(Map<String, String> viewByFeature) {
    String actualView = viewByFeature.get(feature);
    return actualView != null && (view == null || view.equals(actualView));
  }

  /** Returns the text that {@link #parse} reads. */
  @Override
  public String toString() {
    return view == null ? feature : view + ":" + feature;
  }
}
