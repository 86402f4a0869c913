package dev.tandem.features.expression;

import dev.tandem.features.aggregate.Aggregates;
import dev.tandem.features.error.NameSuggestions;
import java.util.Set;
import org.antlr.v4.runtime.Token;

/** Error messages for functions that an expression cannot call. */
final class FunctionErrors {
  private static final Set<String> NONDETERMINISTIC =
      Set.of(
          "now",
          "current_timestamp",
          "current_date",
          "current_time",
          "curdate",
          "localtimestamp",
          "rand",
          "randn",
          "random",
          "uuid");

  private FunctionErrors() {}

  static ExpressionException createUnknownFunctionError(Token token, Set<String> knownNames) {
    String name = Tokens.getLowerCaseText(token);
    if (isNondeterministic(name)) {
      return Tokens.createError(token, describeNondeterministic(name));
    }
    if (Aggregates.getNames().contains(name)) {
      return Tokens.createError(
          token,
          Tokens.quote(token)
              + " is an aggregate. Define it as a separate feature, and use that feature's name"
              + " under 'derived'."
              + (name.equals("min") || name.equals("max")
                  ? " Within a row, use least or greatest."
                  : ""));
    }
    String hint =
        switch (name) {
          case "date", "to_date" -> "Use date_trunc('day', x).";
          case "extract", "date_part" -> "Use the function for that field, as in hour(x).";
          default -> NameSuggestions.suggest(name, knownNames);
        };
    return Tokens.createError(token, "Unknown function " + Tokens.quote(token) + ". " + hint);
  }

  static boolean isNondeterministic(String name) {
    return NONDETERMINISTIC.contains(name);
  }

  static String describeNondeterministic(String name) {
    return "'"
        + name
        + "' is nondeterministic, so training and serving would differ. Use a column; under"
        + " 'derived', 'at' is the time of the request.";
  }
}
