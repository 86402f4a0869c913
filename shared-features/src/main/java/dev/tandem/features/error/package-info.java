/**
 * The exceptions that every module throws for users, their error codes, and helpers for messages.
 */
@NullMarked
package dev.tandem.features.error;

import org.jspecify.annotations.NullMarked;
