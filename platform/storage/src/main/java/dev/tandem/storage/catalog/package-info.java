/**
 * The lake's layout and metadata: batch view manifests, their key-value files, and erasure
 * tombstones.
 */
@NullMarked
package dev.tandem.storage.catalog;

import org.jspecify.annotations.NullMarked;
