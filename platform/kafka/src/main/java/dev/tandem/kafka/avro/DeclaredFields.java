package dev.tandem.kafka.avro;

import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.formats.record.NameMatcher;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Looks up a source's declared column by the dotted path of an Avro field. */
final class DeclaredFields {
  private final Map<String, Field> fieldsByName = new HashMap<>();
  private final NameMatcher matcher;

  DeclaredFields(Source source) {
    source.columns().fields().forEach(field -> fieldsByName.put(field.name(), field));
    matcher = new NameMatcher(fieldsByName.keySet());
  }

  boolean containsExactly(String path) {
    return fieldsByName.containsKey(path);
  }

  /** Returns the column that {@code path} matches, or null if it matches none or several. */
  @Nullable Field findField(String path) {
    List<String> candidates = matcher.findCandidates(path);
    return fieldsByName.get(candidates.size() == 1 ? candidates.getFirst() : path);
  }
}
