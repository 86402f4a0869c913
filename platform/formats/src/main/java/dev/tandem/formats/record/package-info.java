/**
 * Decodes records from bytes to typed rows, identically for every layer. A {@link RecordFormat}
 * converts a topic's wire format to JSON, and {@link RecordDecoder} parses and validates that JSON.
 */
@NullMarked
package dev.tandem.formats.record;

import org.jspecify.annotations.NullMarked;
