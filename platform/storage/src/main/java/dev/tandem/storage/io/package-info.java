/** Paths, file I/O and process locks: the interfaces, and their implementations for local files. */
@NullMarked
package dev.tandem.storage.io;

import org.jspecify.annotations.NullMarked;
