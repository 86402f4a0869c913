/**
 * Binary and JSON encodings of values, on byte arrays. Keys, pages and topic records are built from
 * these.
 */
@NullMarked
package dev.tandem.features.codec;

import org.jspecify.annotations.NullMarked;
