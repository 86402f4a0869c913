/** The versions of all stored formats, and the JSON encoding of metadata files. */
@NullMarked
package dev.tandem.storage.document;

import org.jspecify.annotations.NullMarked;
