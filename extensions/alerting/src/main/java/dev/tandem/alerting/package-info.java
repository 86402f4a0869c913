/**
 * Evaluates the alerts of a definition on the values that the serving layer returns, and publishes
 * their transitions to Kafka and to a webhook. {@link dev.tandem.alerting.AlertService} elects one
 * server to run the {@link dev.tandem.alerting.AlertEvaluator}.
 */
@NullMarked
package dev.tandem.alerting;

import org.jspecify.annotations.NullMarked;
