/** Finds and erases one entity's records, and reports where its values remain. */
@NullMarked
package dev.tandem.batch.erasure;

import org.jspecify.annotations.NullMarked;
