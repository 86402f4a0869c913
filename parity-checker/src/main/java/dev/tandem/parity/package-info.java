/**
 * Verifies that all execution paths compute the same feature values. {@link ParityChecker} sends a
 * {@link RecordSample} through the real layers and compares them with a naive model. {@link
 * LoggedLookupCheck} recomputes lookups that production servers logged. Both return a {@link
 * ParityReport}.
 */
@NullMarked
package dev.tandem.parity;

import org.jspecify.annotations.NullMarked;
