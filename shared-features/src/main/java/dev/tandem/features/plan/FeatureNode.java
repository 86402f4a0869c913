package dev.tandem.features.plan;

import dev.tandem.features.expression.Expression;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.RefreshPolicy;
import java.util.List;
import java.util.Map;

/**
 * A node of the feature graph: a named value in a row of a lookup or a training set. Immutable and
 * thread-safe.
 */
public sealed interface FeatureNode {
  String name();

  Type type();

  /** Returns a short description, for users, of where the value is computed. */
  default String describeComputation() {
    if (this instanceof Aggregated feature) {
      RefreshPolicy refresh = feature.aggregation().getRefreshPolicy();
      return refresh == null ? "live: batch + speed" : "batch, " + refresh.describe();
    }
    return "with each row";
  }

  /** A value that the request supplies: a key column, a declared input, or the row's time. */
  record RequestColumn(Field field, boolean isKey) implements FeatureNode {
    /** The row's time. */
    public static final RequestColumn AT =
        new RequestColumn(new Field("at", Type.Simple.TIMESTAMP), false);

    @Override
    public String name() {
      return field.name();
    }

    @Override
    public Type type() {
      return field.type();
    }
  }

  /**
   * The feature at {@code index} in the schema of {@code aggregation}, for the entity in the
   * request columns {@code key}.
   */
  record Aggregated(String name, Aggregation aggregation, int index, List<RequestColumn> key)
      implements FeatureNode {
    @Override
    public Type type() {
      return aggregation.getSchema().features().get(index).aggregate().type();
    }
  }

  /**
   * A feature that an expression computes from other nodes.
   *
   * @param reads maps each slot that the expression reads to the name of its node
   * @param requestColumns the request columns among those nodes
   */
  record Derived(
      String name,
      Expression expression,
      Map<Integer, String> reads,
      List<RequestColumn> requestColumns)
      implements FeatureNode {
    @Override
    public Type type() {
      return expression.type();
    }
  }
}
