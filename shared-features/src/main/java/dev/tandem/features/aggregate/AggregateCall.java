package dev.tandem.features.aggregate;

import org.jspecify.annotations.Nullable;

/**
 * An aggregate call in a definition, with its arguments resolved to inputs.
 *
 * @param function the function name in lower case
 * @param input null for {@code count(*)} without a filter
 * @param parameter the SQL text of the second argument; empty if there is none
 * @param by the input to group by; null if the feature has no {@code by}
 */
public record AggregateCall(
    String function,
    @Nullable AggregateInput input,
    String parameter,
    @Nullable AggregateInput by) {}
