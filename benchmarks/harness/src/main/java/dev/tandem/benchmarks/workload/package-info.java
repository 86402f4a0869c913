/** Seeded payment events, feature definitions over them, and their expected values. */
@NullMarked
package dev.tandem.benchmarks.workload;

import org.jspecify.annotations.NullMarked;
