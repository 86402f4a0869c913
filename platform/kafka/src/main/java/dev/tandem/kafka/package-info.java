/**
 * Kafka clients with the settings that exactly-once counting needs, and the administration of
 * topics, consumer groups and their ownership.
 */
@NullMarked
package dev.tandem.kafka;

import org.jspecify.annotations.NullMarked;
