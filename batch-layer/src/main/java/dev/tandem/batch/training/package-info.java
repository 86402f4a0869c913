/**
 * Builds point-in-time training sets. {@link dev.tandem.batch.training.TrainingSetJob} is the entry
 * point.
 */
@NullMarked
package dev.tandem.batch.training;

import org.jspecify.annotations.NullMarked;
