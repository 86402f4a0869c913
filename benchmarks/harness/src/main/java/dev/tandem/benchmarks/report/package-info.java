/** Formats measurements and cost ratios as a Markdown table. */
@NullMarked
package dev.tandem.benchmarks.report;

import org.jspecify.annotations.NullMarked;
