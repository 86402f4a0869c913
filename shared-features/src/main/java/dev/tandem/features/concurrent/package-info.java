/** Utilities for periodic tasks, polling and batching that every module can use. */
@NullMarked
package dev.tandem.features.concurrent;

import org.jspecify.annotations.NullMarked;
