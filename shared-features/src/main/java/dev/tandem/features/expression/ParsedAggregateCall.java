package dev.tandem.features.expression;

import java.util.List;

/**
 * A parsed aggregate call. Immutable and thread-safe; no component is null.
 *
 * @param function the function name in lower case
 * @param arguments the SQL text of each argument; {@code *} for {@code count(*)}
 */
public record ParsedAggregateCall(String function, List<String> arguments) {
  public ParsedAggregateCall {
    arguments = List.copyOf(arguments);
  }
}
