/**
 * The speed layer: a Kafka Streams application that turns source records into the deduplicated,
 * keyed events of the speed topic, from which servers build their real-time views.
 *
 * <p>An event passes through these classes, which {@link SpeedTopology} connects:
 *
 * <ol>
 *   <li>{@link DecodeProcessor} decodes and validates the record, quarantines it if it is invalid,
 *       and computes its key and inputs for each aggregation.
 *   <li>A {@link RepartitionBatch} takes it to the task that owns its id.
 *   <li><b>{@link DeduplicationProcessor} deduplicates it</b> against the {@link EventIdStore}, and
 *       writes it to the speed topic if its id is new.
 * </ol>
 *
 * <p>{@link RetentionManager} trims the speed topic, and each task prunes its ids, once the last
 * two batch views both cover them. The entry points are {@link SpeedService} and {@link
 * SpeedLayer}.
 */
@NullMarked
package dev.tandem.speed;

import org.jspecify.annotations.NullMarked;
