package dev.tandem.freshness;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One input row.
 *
 * @param at its time, in epoch microseconds
 * @param requestValues its value for each request column of the feature query
 * @param cells the text of each of its columns, by name
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
record SampledRow(long at, @Nullable Object[] requestValues, Map<String, String> cells) {}
