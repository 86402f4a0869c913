/**
 * The type system: column types, their Java values, and how values are parsed from text and
 * ordered.
 */
@NullMarked
package dev.tandem.features.value;

import org.jspecify.annotations.NullMarked;
