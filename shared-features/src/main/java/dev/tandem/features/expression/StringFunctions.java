package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;
import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;

import dev.tandem.features.value.Type;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** String functions. {@link StringOperations} implements their semantics. */
final class StringFunctions {

  private StringFunctions() {}

  static void registerAll(ScalarFunctionRegistry.Builder registry) {
    registry.register(
        "length",
        call ->
            NullPropagation.bind(
                LONG,
                call.getSingleArgument(STRING),
                (String text) -> StringOperations.countCodePoints(text)));
    registry.register("lower", call -> bindUnary(call, text -> text.toLowerCase(Locale.ROOT)));
    registry.register("upper", call -> bindUnary(call, text -> text.toUpperCase(Locale.ROOT)));
    registry.register(
        "trim",
        call ->
            bindUnary(call, text -> StringOperations.trimStart(StringOperations.trimEnd(text))));
    registry.register("ltrim", call -> bindUnary(call, StringOperations::trimStart));
    registry.register("rtrim", call -> bindUnary(call, StringOperations::trimEnd));
    registry.register("substring", StringFunctions::bindSubstring);
    registry.register("substr", StringFunctions::bindSubstring);
    registry.register(
        "left",
        call -> bindWithLength(call, (text, count) -> StringOperations.substring(text, 1, count)));
    registry.register(
        "right",
        call ->
            bindWithLength(
                call,
                (text, count) ->
                    count <= 0 ? "" : StringOperations.substring(text, -count, count)));
    registry.register("concat", StringFunctions::bindConcat);
    registry.register("concat_ws", StringFunctions::bindConcatWs);
    registry.register("replace", StringFunctions::bindReplace);
    registry.register("contains", call -> bindBinary(call, BOOLEAN, String::contains));
    registry.register("startswith", call -> bindBinary(call, BOOLEAN, String::startsWith));
    registry.register("endswith", call -> bindBinary(call, BOOLEAN, String::endsWith));
    registry.register("instr", call -> bindBinary(call, LONG, StringOperations::findPosition));
    registry.register("split_part", StringFunctions::bindSplitPart);
    registry.register("lpad", call -> bindPad(call, true));
    registry.register("rpad", call -> bindPad(call, false));
  }

  private static TypedExpression bindUnary(
      Invocation call, NullPropagation.Unary<String> function) {
    return NullPropagation.bind(STRING, call.getSingleArgument(STRING), function);
  }

  private static TypedExpression bindBinary(
      Invocation call, Type type, NullPropagation.Binary<String, String> function) {
    call.requireArgumentCount(2);
    return NullPropagation.bind(
        type, call.getArgument(0, STRING), call.getArgument(1, STRING), function);
  }

  private static TypedExpression bindWithLength(
      Invocation call, NullPropagation.Binary<String, Long> function) {
    call.requireArgumentCount(2);
    return NullPropagation.bind(
        STRING, call.getArgument(0, STRING), call.getArgument(1, LONG), function);
  }

  private static TypedExpression bindSubstring(Invocation call) {
    call.requireArgumentCount(2, 3);
    return NullPropagation.bindVariadic(
        STRING,
        List.of(
            call.getArgument(0, STRING),
            call.getArgument(1, LONG),
            call.getArgument(2, LONG, Long.MAX_VALUE)),
        values ->
            StringOperations.substring((String) values[0], (Long) values[1], (Long) values[2]));
  }

  private static TypedExpression bindReplace(Invocation call) {
    call.requireArgumentCount(2, 3);
    return NullPropagation.bindVariadic(
        STRING,
        List.of(
            call.getArgument(0, STRING),
            call.getArgument(1, STRING),
            call.getArgument(2, STRING, "")),
        values ->
            StringOperations.replace((String) values[0], (String) values[1], (String) values[2]));
  }

  private static TypedExpression bindSplitPart(Invocation call) {
    call.requireArgumentCount(3);
    return NullPropagation.bindVariadic(
        STRING,
        List.of(
            call.getArgument(0, STRING), call.getArgument(1, STRING), call.getArgument(2, LONG)),
        values ->
            StringOperations.getSplitPart(
                (String) values[0], (String) values[1], (Long) values[2]));
  }

  private static TypedExpression bindPad(Invocation call, boolean atStart) {
    call.requireArgumentCount(2, 3);
    return NullPropagation.bindVariadic(
        STRING,
        List.of(
            call.getArgument(0, STRING),
            call.getArgument(1, LONG),
            call.getArgument(2, STRING, " ")),
        values ->
            StringOperations.pad(
                (String) values[0], (Long) values[1], (String) values[2], atStart));
  }

  static TypedExpression bindConcat(Invocation call) {
    return NullPropagation.bindVariadic(
        STRING,
        getStringArguments(call, 0),
        values -> {
          StringBuilder text = new StringBuilder();
          for (Object value : values) {
            text.append((String) value);
          }
          return text.toString();
        });
  }

  private static TypedExpression bindConcatWs(Invocation call) {
    call.requireArgumentCount(1, Invocation.UNBOUNDED);
    Evaluator separator = call.getArgument(0, STRING).evaluator();
    Evaluator[] parts = call.convertAll(getStringArguments(call, 1), STRING);
    return TypedExpression.of(
        STRING,
        row -> {
          if (!(separator.evaluate(row) instanceof String delimiter)) {
            return null;
          }
          StringJoiner text = new StringJoiner(delimiter);
          for (Evaluator part : parts) {
            if (part.evaluate(row) instanceof String value) {
              text.add(value);
            }
          }
          return text.toString();
        });
  }

  private static List<TypedExpression> getStringArguments(Invocation call, int firstIndex) {
    return IntStream.range(firstIndex, call.getArgumentCount())
        .mapToObj(i -> call.getArgument(i, STRING))
        .toList();
  }
}
