package dev.tandem.serving;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The freshness of one source's live values.
 *
 * @param asOf lookups include all that Kafka had at this time; null until the server has caught up
 * @param lag the number of offsets in Kafka after those that lookups include
 * @param stale whether values may lack an import, lost records or records over 10 s old
 */
public record SourceStatus(@Nullable Instant asOf, long lag, boolean stale) {}
