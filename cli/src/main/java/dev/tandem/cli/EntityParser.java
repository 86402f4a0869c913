package dev.tandem.cli;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Parses the arguments of {@code forget}: {@code VIEW KEY...}, or {@code COLUMN=VALUE...}. */
final class EntityParser {
  private EntityParser() {}

  /**
   * Returns the typed column values by column name.
   *
   * @throws UsageException if a name is unknown, or a value does not have its column's type
   */
  static Map<String, Object> parse(Plan plan, List<String> arguments) {
    return arguments.stream().allMatch(argument -> argument.contains("="))
        ? parseColumnValues(plan, arguments)
        : parseKey(plan, arguments.getFirst(), arguments.subList(1, arguments.size()));
  }

  private static Map<String, Object> parseColumnValues(Plan plan, List<String> arguments) {
    Map<String, String> textByColumn = new TreeMap<>();
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      if (textByColumn.put(parts[0], parts[1]) != null) {
        throw new UsageException("A column is given twice. Forget one entity at a time.");
      }
    }
    Map<String, Object> entity = new TreeMap<>();
    for (Field field : findSourceColumns(plan, textByColumn.keySet())) {
      String text = textByColumn.get(field.name());
      if (text != null) {
        entity.put(field.name(), parseValue(plan, field, text));
      }
    }
    return entity;
  }

  /** Returns the columns of the first source that declares all of {@code names}. */
  private static List<Field> findSourceColumns(Plan plan, Set<String> names) {
    List<List<Field>> columnsBySource =
        plan.sources().stream().map(source -> source.columns().fields()).toList();
    for (List<Field> columns : columnsBySource) {
      if (columns.stream().map(Field::name).toList().containsAll(names)) {
        return columns;
      }
    }
    List<String> declared =
        columnsBySource.stream().flatMap(List::stream).map(Field::name).distinct().toList();
    throw new UsageException(
        "No source declares "
            + String.join(" and ", names)
            + ". "
            + NameSuggestions.suggest(names.iterator().next(), declared));
  }

  private static Map<String, Object> parseKey(Plan plan, String viewName, List<String> values) {
    List<Field> keyFields =
        plan.views().stream()
            .filter(view -> view.name().equals(viewName))
            .findFirst()
            .orElseThrow(() ->
                new UsageException(
                    "There is no view '"
                        + viewName
                        + "'. "
                        + NameSuggestions.suggest(viewName, plan.featuresByView().keySet())))
            .getKeyFields();
    if (keyFields.isEmpty() || keyFields.size() != values.size()) {
      throw new UsageException(
          "The key of "
              + viewName
              + " has "
              + Console.formatCount(keyFields.size(), "part")
              + ", and "
              + values.size()
              + " were given. Give one for each, or COLUMN=VALUE.");
    }
    Map<String, Object> entity = new TreeMap<>();
    for (int i = 0; i < keyFields.size(); i++) {
      entity.put(keyFields.get(i).name(), parseValue(plan, keyFields.get(i), values.get(i)));
    }
    return entity;
  }

  private static Object parseValue(Plan plan, Field field, String text) {
    try {
      return Optional.ofNullable(field.parse(text, plan.zone()))
          .orElseThrow(() -> new InvalidValueException(text, "is null, which names no entity"));
    } catch (InvalidValueException e) {
      throw new UsageException(field.name() + ": " + e.getReason() + ".");
    }
  }
}
