/**
 * The stored reports of batch runs and commands: check results, value distributions and rejected
 * records.
 */
@NullMarked
package dev.tandem.storage.report;

import org.jspecify.annotations.NullMarked;
