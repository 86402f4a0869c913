/** The Spark job that computes a batch view and writes its files. */
@NullMarked
package dev.tandem.batch.internal.view;

import org.jspecify.annotations.NullMarked;
