/** Alert state transitions and watermarks, shared by live evaluation and by the batch replay. */
@NullMarked
package dev.tandem.features.alert;

import org.jspecify.annotations.NullMarked;
