package dev.tandem.serving.http;

import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.plan.Source;
import java.util.List;
import java.util.function.Supplier;

/**
 * A parsed and validated lookup request.
 *
 * @param consistency the level in the request's query or body
 * @param evaluator looks up the rows and returns the reply's body
 */
record LookupRequest(FeatureQuery query, Consistency consistency, Supplier<byte[]> evaluator) {
  /** Returns the sources of the live features that the request reads. */
  List<Source> getLiveSources() {
    return query.getReads().stream()
        .map(FeatureQuery.AggregationRead::aggregation)
        .filter(aggregation -> aggregation.getRefreshPolicy() == null)
        .map(aggregation -> aggregation.getView().source())
        .toList();
  }
}
