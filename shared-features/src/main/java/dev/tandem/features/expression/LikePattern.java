package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;
import static dev.tandem.features.value.Type.Simple.STRING;

import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A pattern of {@code like}. Matching takes O(text length * pattern length) time. */
final class LikePattern {
  private static final int ANY_SEQUENCE = -1;
  private static final int ANY_CHARACTER = -2;

  private final int[] parts;

  private LikePattern(int[] parts) {
    this.parts = parts;
  }

  static TypedExpression bind(Invocation call) {
    int escape = getEscapeCharacter(call);
    TypedExpression subject = getOperand(call, 0);
    TypedExpression patternArgument = getOperand(call, 1);
    if (patternArgument.isConstant() && patternArgument.evaluateConstant() instanceof String text) {
      LikePattern pattern = parse(text, escape);
      if (pattern == null) {
        throw patternArgument.createError(
            "In a pattern, "
                + Character.toString(escape)
                + " can only precede %, _ or itself. Double it to match it.");
      }
      return NullPropagation.bind(BOOLEAN, subject, (String value) -> pattern.matches(value));
    }
    return NullPropagation.bind(
        BOOLEAN,
        subject,
        patternArgument,
        (String value, String text) -> {
          LikePattern pattern = parse(text, escape);
          return pattern == null ? null : pattern.matches(value);
        });
  }

  private static int getEscapeCharacter(Invocation call) {
    String escape =
        call.getArgumentCount() == 3
            ? (String) call.getConstantArgument(2, STRING, "character")
            : "\\";
    if (escape.length() != 1) {
      throw call.getArgument(2).createError("'escape' takes one character.");
    }
    return escape.charAt(0);
  }

  private static TypedExpression getOperand(Invocation call, int index) {
    TypedExpression expression = call.getArgument(index, STRING);
    if (call.name().equals("like")) {
      return expression;
    }
    TypedExpression lower =
        NullPropagation.bind(STRING, expression, (String text) -> text.toLowerCase(Locale.ROOT))
            .withOffset(expression.offset());
    return expression.isConstant() ? lower.foldConstant() : lower;
  }

  private static @Nullable LikePattern parse(String text, int escape) {
    int[] codePoints = text.codePoints().toArray();
    int[] parts = new int[codePoints.length];
    int count = 0;
    int next = 0;
    while (next < codePoints.length) {
      int part = codePoints[next++];
      if (part != escape) {
        parts[count++] = part == '%' ? ANY_SEQUENCE : part == '_' ? ANY_CHARACTER : part;
      } else if (next < codePoints.length
          && (codePoints[next] == '%' || codePoints[next] == '_' || codePoints[next] == escape)) {
        parts[count++] = codePoints[next++];
      } else {
        return null;
      }
    }
    return new LikePattern(Arrays.copyOf(parts, count));
  }

  /** Backtracks only to the last %, which can match anything that an earlier % could. */
  private boolean matches(String text) {
    int part = 0;
    int position = 0;
    int retryPart = -1;
    int retryPosition = 0;
    while (position < text.length()) {
      int character = text.codePointAt(position);
      if (part < parts.length && parts[part] == ANY_SEQUENCE) {
        if (++part == parts.length) {
          return true;
        }
        retryPart = part;
        retryPosition = position;
      } else if (part < parts.length
          && (parts[part] == ANY_CHARACTER || parts[part] == character)) {
        part++;
        position += Character.charCount(character);
      } else if (retryPart >= 0) {
        retryPosition += Character.charCount(text.codePointAt(retryPosition));
        position = retryPosition;
        part = retryPart;
      } else {
        return false;
      }
    }
    while (part < parts.length && parts[part] == ANY_SEQUENCE) {
      part++;
    }
    return part == parts.length;
  }
}
