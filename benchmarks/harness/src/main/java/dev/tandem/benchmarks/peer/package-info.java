/** Programs that run as child processes. */
@NullMarked
package dev.tandem.benchmarks.peer;

import org.jspecify.annotations.NullMarked;
