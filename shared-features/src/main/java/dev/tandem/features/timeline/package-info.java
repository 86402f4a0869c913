/**
 * The data structure behind every window. A <em>timeline</em> is a B-tree, ordered by event time,
 * of one key's events. A <em>tile</em> holds the accumulators of a time range, so a window is
 * evaluated by merging a few tiles and scanning the events at its two ends. {@link WindowEvaluator}
 * does that for lookups and training sets alike. All times are microseconds since the epoch.
 */
@NullMarked
package dev.tandem.features.timeline;

import org.jspecify.annotations.NullMarked;
