/**
 * Window bounds, the time grids that align them, and refresh policies. All times and durations are
 * in microseconds, and all types are immutable and thread-safe.
 */
@NullMarked
package dev.tandem.features.window;

import org.jspecify.annotations.NullMarked;
