package dev.tandem.runtime;

import dev.tandem.batch.lake.ValidationSummary;
import dev.tandem.features.plan.Source;

/**
 * The result of {@link Operations#sendFiles} for one source.
 *
 * @param validation how the layers will classify the records, all of which were sent
 */
public record SendResult(Source source, ValidationSummary validation) {}
