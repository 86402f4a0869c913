package dev.tandem.features.aggregate;

import dev.tandem.features.value.Type;

/**
 * A column that aggregates read from each event.
 *
 * @param index the column's index in an {@link EventBlock}
 */
public record AggregateInput(int index, Type type) {}
