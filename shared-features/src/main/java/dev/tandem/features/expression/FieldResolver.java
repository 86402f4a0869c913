package dev.tandem.features.expression;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.value.Field;
import java.util.List;
import java.util.Locale;

/**
 * Resolves names to the slots of a scope. An exact match takes precedence over a case-insensitive
 * one.
 */
record FieldResolver(List<String> fields) {
  static FieldResolver of(Scope scope) {
    return new FieldResolver(scope.fields().stream().map(Field::name).toList());
  }

  int resolveSlot(SyntaxNode.Name name) {
    int exactIndex = fields.indexOf(name.text());
    if (exactIndex >= 0) {
      return exactIndex;
    }
    List<String> matches = fields.stream().filter(name.text()::equalsIgnoreCase).toList();
    if (matches.size() == 1) {
      return fields.indexOf(matches.getFirst());
    }
    throw new ExpressionException(
        matches.isEmpty()
            ? describeUnknownName(name.text())
            : "'"
                + name.text()
                + "' could be "
                + String.join(" or ", matches)
                + ". Write it in the case that it is declared in.",
        name.offset());
  }

  String getDeclaredName(SyntaxNode.Name name) {
    return fields.get(resolveSlot(name));
  }

  private String describeUnknownName(String name) {
    if (FunctionErrors.isNondeterministic(name.toLowerCase(Locale.ROOT))) {
      return FunctionErrors.describeNondeterministic(name);
    }
    String hint =
        fields.stream()
            .filter(field -> field.startsWith(name + "-") || field.startsWith(name + " "))
            .findFirst()
            .map(field -> "Did you mean `" + field + "`, with the backticks?")
            .orElseGet(() -> NameSuggestions.suggest(name, fields));
    return "Unknown name '" + name + "'. " + hint;
  }
}
