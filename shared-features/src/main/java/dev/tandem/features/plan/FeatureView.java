package dev.tandem.features.plan;

import dev.tandem.features.expression.Expression;
import dev.tandem.features.value.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A feature view: the events of one source, filtered and grouped by an entity key.
 *
 * @param key the indexes of the key columns in a source row
 * @param where null if there is no filter
 */
public record FeatureView(
    String name, Source source, List<Integer> key, @Nullable Expression where) {
  public List<Field> getKeyFields() {
    return key.stream().map(source.columns().fields()::get).toList();
  }
}
