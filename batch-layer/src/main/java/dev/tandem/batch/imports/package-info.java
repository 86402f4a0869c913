/** Imports files of historical records into the raw tables. */
@NullMarked
package dev.tandem.batch.imports;

import org.jspecify.annotations.NullMarked;
