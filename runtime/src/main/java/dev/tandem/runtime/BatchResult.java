package dev.tandem.runtime;

import dev.tandem.batch.lake.EventCounts;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.report.RunReport;
import java.util.Map;

/**
 * The result of {@link Operations#runBatch}.
 *
 * @param batchView the manifest of the published batch view
 * @param countsBySource the outcomes of the records that were new in this run, by source name
 * @param eventsRead the number of events that were read to build the batch view
 * @param report the results of the quality gate, and the feature distributions
 */
public record BatchResult(
    Manifest batchView,
    Map<String, EventCounts> countsBySource,
    long eventsRead,
    RunReport report) {}
