package dev.tandem.features.expression;

import dev.tandem.features.value.Field;
import java.time.ZoneId;
import java.util.List;

/**
 * The fields that an expression can refer to. Immutable and thread-safe; no component is null.
 *
 * @param fields slot {@code i} of a row holds the value of {@code fields.get(i)}; the name of a
 *     nested field is its dot-separated path
 * @param zone the time zone for time functions and for casts between strings and timestamps
 */
public record Scope(List<Field> fields, ZoneId zone) {
  public Scope {
    fields = List.copyOf(fields);
  }
}
