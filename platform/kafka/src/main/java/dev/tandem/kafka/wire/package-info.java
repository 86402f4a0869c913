/** The record formats of Tandem's internal topics, which one layer writes and another reads. */
@NullMarked
package dev.tandem.kafka.wire;

import org.jspecify.annotations.NullMarked;
