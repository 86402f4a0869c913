package dev.tandem.benchmarks.workload;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Computes expected values with naive loops over the events. Shares no code with Tandem. */
public final class ReferenceModel {
  private static final Comparator<Payment> ORDER =
      Comparator.comparingLong(Payment::ts).thenComparingDouble(Payment::amount);

  private ReferenceModel() {}

  /** Computes every feature for each query, from the events sent before {@code sentBefore}. */
  public static List<Map<String, @Nullable Object>> computeValues(
      Workload workload, long sentBefore, List<FeatureViewSpec> views, List<Query> queries) {
    Set<String> cards = queries.stream().map(Query::card).collect(toSet());
    boolean global = views.stream().anyMatch(FeatureViewSpec::global);
    List<Payment> events =
        workload
            .generateEvents(0, workload.findFirstIndexAt(sentBefore))
            .filter(event -> global || cards.contains(event.card()))
            .sorted(ORDER)
            .toList();
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    queries.forEach(_ -> rows.add(new LinkedHashMap<>()));
    for (FeatureViewSpec view : views) {
      Map<String, List<Payment>> byKey =
          events.stream()
              .filter(event -> event.amount() > view.amountThreshold())
              .collect(groupingBy(event -> view.global() ? "" : event.card()));
      for (int row = 0; row < queries.size(); row++) {
        Query query = queries.get(row);
        List<Payment> keyEvents = byKey.getOrDefault(view.global() ? "" : query.card(), List.of());
        for (FeatureSpec feature : view.features()) {
          rows.get(row).put(feature.name(), feature.evaluate(keyEvents, query.ts()));
        }
      }
    }
    return rows;
  }
}
