/** The HTTP client and load generator. */
@NullMarked
package dev.tandem.benchmarks.lookup;

import org.jspecify.annotations.NullMarked;
