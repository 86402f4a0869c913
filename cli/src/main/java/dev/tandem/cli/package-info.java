/**
 * The {@code tandem} command. Each subcommand parses its options, calls {@link
 * dev.tandem.runtime.Operations} and prints the result.
 */
@NullMarked
package dev.tandem.cli;

import org.jspecify.annotations.NullMarked;
