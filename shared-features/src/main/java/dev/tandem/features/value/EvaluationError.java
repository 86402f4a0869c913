package dev.tandem.features.value;

/**
 * Replaces a feature value that cannot be computed, such as an aggregate past its limit. It is a
 * value and not an exception, so that other features and rows are unaffected.
 *
 * @param reason the cause and the likely fix, for users
 */
public record EvaluationError(String reason) {}
