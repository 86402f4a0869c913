/** The command that runs Tandem against its peers. */
@NullMarked
package dev.tandem.benchmarks;

import org.jspecify.annotations.NullMarked;
