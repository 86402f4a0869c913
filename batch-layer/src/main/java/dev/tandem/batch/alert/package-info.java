/** Evaluates a definition's alerts over the lake. */
@NullMarked
package dev.tandem.batch.alert;

import org.jspecify.annotations.NullMarked;
