package dev.tandem.features.plan;

import dev.tandem.features.error.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A name that clients can use under one definition and not under the next. A rename removes the old
 * name, and a feature that moves to another feature view is removed from the first.
 *
 * @param owner the feature view of a feature, or the feature service that drops one; otherwise null
 */
public record RemovedName(Kind kind, String name, @Nullable String owner) {
  private static final int MAX_LISTED = 10;

  /** What the name refers to. */
  public enum Kind {
    SOURCE,
    VIEW,
    FEATURE,
    ALERT,
    FEATURE_SERVICE,
    /** A feature that still exists, but that a feature service no longer lists. */
    SERVICE_FEATURE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns everything that {@code active} has and {@code next} lacks. */
  public static List<RemovedName> findAll(Plan active, Plan next) {
    List<RemovedName> removals = new ArrayList<>();
    Stream.of(
            findMissing(Kind.SOURCE, active.sources(), next.sources(), Source::name),
            findMissing(Kind.VIEW, active.views(), next.views(), FeatureView::name),
            findMissing(Kind.ALERT, active.alerts(), next.alerts(), Alert::name))
        .forEach(removals::addAll);
    active
        .viewByFeature()
        .forEach((feature, view) -> {
          if (!view.equals(next.viewByFeature().get(feature))) {
            removals.add(new RemovedName(Kind.FEATURE, feature, view));
          }
        });
    active
        .services()
        .forEach((service, features) -> {
          List<String> retainedNames = next.services().get(service);
          if (retainedNames == null) {
            removals.add(new RemovedName(Kind.FEATURE_SERVICE, service, null));
          } else {
            features.stream()
                .filter(feature ->
                    !retainedNames.contains(feature) && next.features().containsKey(feature))
                .forEach(feature ->
                    removals.add(new RemovedName(Kind.SERVICE_FEATURE, feature, service)));
          }
        });
    return List.copyOf(removals);
  }

  /**
   * Checks that a batch run may replace {@code active} with {@code next}.
   *
   * @throws UsageException if {@code next} removes anything
   */
  public static void requireNone(Plan active, Plan next) {
    List<RemovedName> removals = findAll(active, next);
    if (!removals.isEmpty()) {
      throw new UsageException(
          "Nothing was published, because the definition removes "
              + removals.stream()
                  .limit(MAX_LISTED)
                  .map(RemovedName::describe)
                  .collect(Collectors.joining(", "))
              + (removals.size() > MAX_LISTED
                  ? " and " + (removals.size() - MAX_LISTED) + " more"
                  : "")
              + ". Review the change with 'tandem plan' and publish it with 'tandem apply', or run"
              + " 'tandem batch --in-service' to keep the active definition.");
    }
  }

  /** Returns a noun phrase such as "feature uses_5m of card". */
  public String describe() {
    return switch (kind) {
      case SOURCE, VIEW, ALERT -> kind + " " + name;
      case FEATURE -> "feature " + name + " of " + owner;
      case FEATURE_SERVICE -> "feature service " + name;
      case SERVICE_FEATURE -> "feature " + name + " of feature service " + owner;
    };
  }

  private static <T> List<RemovedName> findMissing(
      Kind kind, List<T> active, List<T> next, Function<T, String> getName) {
    Set<String> retainedNames = next.stream().map(getName).collect(Collectors.toSet());
    return active.stream()
        .map(getName)
        .filter(name -> !retainedNames.contains(name))
        .map(name -> new RemovedName(kind, name, null))
        .toList();
  }
}
