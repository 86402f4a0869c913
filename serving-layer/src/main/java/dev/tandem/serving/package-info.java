/**
 * The serving layer, which answers lookups by merging a batch view with a real-time view of the
 * events after its cutoff offsets.
 *
 * <h2>The path of one lookup</h2>
 *
 * <ol>
 *   <li>{@code http.Routes} authorizes the request, and {@code http.LookupHandler} parses it into a
 *       {@code FeatureQuery} and a row. {@code http.VisibilityGate} defers it if it asks for strong
 *       consistency.
 *   <li>{@link dev.tandem.serving.ServingService} supplies the {@link
 *       dev.tandem.serving.ServingLayer} of the active deployment.
 *   <li>{@code ServingLayer.lookUp} takes the active {@code MergedView} from {@code
 *       BatchViewManager}, and passes it to a {@code LookupExecutor}.
 *   <li>For each aggregation, {@code MergedView.getTimelines} returns the entity key's timelines:
 *       one from the batch view, read through {@code PageCache} from the online store, and up to
 *       three from the {@code RealtimeView}. No event is in two of them.
 *   <li>{@link dev.tandem.features.timeline.WindowEvaluator} evaluates each window over those
 *       timelines at the row's time, and {@code FeatureQuery} computes the derived features. The
 *       batch layer uses the same aggregates.
 * </ol>
 *
 * <h2>The path of one event</h2>
 *
 * <p>{@code SpeedTopicConsumer} reads event batches from the speed topic. {@code RealtimeView}
 * drops the events that the batch view covers, by offset and by id, and adds the others to {@code
 * RealtimeTimelineStore}.
 *
 * <h2>Cutovers</h2>
 *
 * <p>{@code BatchViewManager} builds a merged view for each new batch view, and {@code
 * OffsetAligner} advances it to the active one's offsets before it replaces that one. {@code
 * ServingService} does the same for a new deployment.
 */
@NullMarked
package dev.tandem.serving;

import org.jspecify.annotations.NullMarked;
