/** The naive model: a slow, direct implementation of the feature semantics. */
@NullMarked
package dev.tandem.parity.internal.naive;

import org.jspecify.annotations.NullMarked;
