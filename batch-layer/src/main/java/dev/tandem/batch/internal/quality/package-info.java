/**
 * The checks that can block a batch run or an import: the quality gate, blocking row checks, and
 * overlap between imported history and a topic.
 */
@NullMarked
package dev.tandem.batch.internal.quality;

import org.jspecify.annotations.NullMarked;
