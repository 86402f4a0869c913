package dev.tandem.serving.http;

import dev.tandem.serving.LookupResult;

/** The outcome of one row in a request that looks up several. */
sealed interface RowOutcome {
  record Success(LookupResult result) implements RowOutcome {}

  /** {@code problem} is what a GET of the row would answer. */
  record Rejection(ProblemDocument problem) implements RowOutcome {}
}
