/** Tandem projects, driven through the command line and HTTP. */
@NullMarked
package dev.tandem.benchmarks.project;

import org.jspecify.annotations.NullMarked;
