/**
 * A single-node Kafka broker that runs inside the process, for projects with no cluster and for
 * tests.
 */
@NullMarked
package dev.tandem.broker;

import org.jspecify.annotations.NullMarked;
