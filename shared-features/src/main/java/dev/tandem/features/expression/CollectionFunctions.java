package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;
import static dev.tandem.features.value.Type.Simple.LONG;

import dev.tandem.features.value.Type;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Functions on the lists and maps that some aggregates return. */
final class CollectionFunctions {
  private CollectionFunctions() {}

  static void registerAll(ScalarFunctionRegistry.Builder registry) {
    registry.register("size", CollectionFunctions::bind);
    registry.register("array_contains", CollectionFunctions::bind);
    registry.register("element_at", CollectionFunctions::bind);
  }

  private static TypedExpression bind(Invocation call) {
    call.requireArgumentCount(call.name().equals("size") ? 1 : 2);
    TypedExpression collection = call.getArgument(0);
    return switch (collection.type()) {
      case Type.ListOf list -> bindList(call, collection, list.element());
      case Type.MapOf map -> bindMap(call, collection, map);
      default ->
          throw collection.createError(
              "'"
                  + call.name()
                  + "' needs a list or a map, such as a last_n or histogram feature, not a "
                  + collection.type()
                  + ". For strings, see length and contains.");
    };
  }

  private static TypedExpression bindList(Invocation call, TypedExpression list, Type element) {
    if (call.name().equals("size")) {
      return NullPropagation.bind(LONG, list, (List<?> values) -> (long) values.size());
    }
    if (call.name().equals("element_at")) {
      return NullPropagation.bind(
          element,
          list,
          call.getArgument(1, LONG),
          (List<?> values, Long position) -> {
            long index = position > 0 ? position - 1 : values.size() + position;
            return index >= 0 && index < values.size() ? values.get((int) index) : null;
          });
    }
    TypedExpression searchValue = getSearchArgument(call, element);
    return NullPropagation.bind(
        BOOLEAN,
        list,
        searchValue,
        (List<?> values, Object value) ->
            findElement(values, element, value, searchValue.type(), call.zone()) != null);
  }

  private static TypedExpression bindMap(Invocation call, TypedExpression map, Type.MapOf type) {
    if (call.name().equals("size")) {
      return NullPropagation.bind(LONG, map, (Map<?, ?> entries) -> (long) entries.size());
    }
    if (call.name().equals("array_contains")) {
      throw call.createError("needs a list. For a map, write element_at(x, key) is not null.");
    }
    TypedExpression searchValue = getSearchArgument(call, type.key());
    boolean hasKeyType = searchValue.type().equals(type.key());
    return NullPropagation.bind(
        type.value(),
        map,
        searchValue,
        (Map<?, ?> entries, Object value) -> {
          Object key =
              hasKeyType
                  ? value
                  : findElement(
                      entries.keySet(), type.key(), value, searchValue.type(), call.zone());
          return key == null ? null : entries.get(key);
        });
  }

  /** The second argument, converted to the type in which it is compared with the elements. */
  private static TypedExpression getSearchArgument(Invocation call, Type element) {
    TypedExpression searchValue = call.getArgument(1);
    return call.convert(
        searchValue,
        TypeCoercion.findComparisonType(
            call, List.of(TypedExpression.of(element, _ -> null), searchValue)));
  }

  private static @Nullable Object findElement(
      Collection<?> elements, Type elementType, Object value, Type type, ZoneId zone) {
    for (Object element : elements) {
      if (element != null && value.equals(Casts.convert(element, elementType, type, zone))) {
        return element;
      }
    }
    return null;
  }
}
