package dev.tandem.features.plan;

import dev.tandem.features.expression.Expression;

/**
 * A condition on each record of a source. A record fails only if {@code expect} is false, not if it
 * is null.
 */
public record RowCheck(String name, Expression expect, Action action) {
  /**
   * What happens to a record that fails. {@code BLOCK} quarantines it and also stops the batch run.
   */
  public enum Action {
    QUARANTINE,
    WARN,
    BLOCK
  }

  @Override
  public String toString() {
    return "check " + name + " (" + expect.sql() + ")";
  }
}
