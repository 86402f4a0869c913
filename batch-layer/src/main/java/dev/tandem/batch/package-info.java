/**
 * The batch layer. Start at {@link dev.tandem.batch.BatchRun}, which lists the stages of a run.
 *
 * <p>Events are deduplicated in {@code dev.tandem.batch.lake.DecodeAndDeduplicateJob}, between the
 * raw table and the event table.
 */
@NullMarked
package dev.tandem.batch;

import org.jspecify.annotations.NullMarked;
