/** Copies MQTT messages to a source's Kafka topic. The entry point is {@link MqttBridge}. */
@NullMarked
package dev.tandem.mqtt;

import org.jspecify.annotations.NullMarked;
