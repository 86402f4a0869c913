/** The Avro record format in Confluent's framing, and a client for its schema registry. */
@NullMarked
package dev.tandem.kafka.avro;

import org.jspecify.annotations.NullMarked;
