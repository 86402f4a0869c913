package dev.tandem.features.definition;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.expression.Expressions;
import dev.tandem.features.expression.Scope;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import java.util.ArrayList;
import java.util.List;

/** Compiles the column names and expressions in a definition against a scope. */
record ColumnResolver(Scope scope) {
  /** Returns the row indexes of the columns in {@code names}, which is one name or a list. */
  List<Integer> resolveSlots(YamlNode names) {
    List<String> declared = scope.fields().stream().map(Field::name).toList();
    List<Integer> slots = new ArrayList<>();
    for (YamlNode item : names.getItems()) {
      int slot = declared.indexOf(item.getText());
      if (slot < 0) {
        throw item.createError(
            "'"
                + item.getText()
                + "' is not a declared column. "
                + NameSuggestions.suggest(item.getText(), declared));
      }
      if (slots.contains(slot)) {
        throw item.createError("'" + item.getText() + "' is listed twice. Remove one");
      }
      slots.add(slot);
    }
    return List.copyOf(slots);
  }

  /** Compiles {@code sql}. If it is exactly a column's name, it needs no backticks. */
  Expression compileExpression(String sql) {
    boolean isColumn = scope.fields().stream().anyMatch(field -> field.name().equals(sql));
    return Expressions.compile(isColumn ? "`" + sql.replace("`", "``") + "`" : sql, scope);
  }

  Expression compileCondition(YamlNode sql) {
    return compileWithType(
        sql, Type.Simple.BOOLEAN, "Compare it with something, as in 'amount > 0'");
  }

  Expression compileTime(YamlNode sql) {
    return compileWithType(
        sql,
        Type.Simple.TIMESTAMP,
        "Declare the column as timestamp, timestamp(ms) or timestamp(d/M/yyyy H:mm)");
  }

  private Expression compileWithType(YamlNode sql, Type expectedType, String advice) {
    Expression expression = sql.read(this::compileExpression);
    if (!expression.type().equals(expectedType)) {
      throw sql.createError(
          "'"
              + sql.name()
              + "' must be a "
              + expectedType
              + ", and this is a "
              + expression.type()
              + ". "
              + advice);
    }
    return expression;
  }
}
