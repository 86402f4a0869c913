package dev.tandem.formats.draft;

import dev.tandem.features.expression.Expressions;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Escapes text from a user's file for YAML, comments and expressions, and derives valid names from
 * it.
 */
final class DefinitionEscaping {
  private static final Pattern WORD = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
  private static final Pattern PLAIN =
      Pattern.compile("(?!(?i:true|false|null|yes|no|on|off|y|n)$)[A-Za-z_][\\w.()*/ -]*(?<! )");
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\p{Cs}\\u2028\\u2029\\uFEFF\\uFFFE\\uFFFF]");
  private static final int MAX_NAME_LENGTH = 40;

  private DefinitionEscaping() {}

  /** Returns a YAML scalar that is valid as a key or a value, in block or flow style. */
  static String escapeYaml(String text) {
    if (PLAIN.matcher(text).matches()) {
      return text;
    }
    String escaped = text.replace("\\", "\\\\").replace("\"", "\\\"");
    return '"'
        + UNPRINTABLE
            .matcher(escaped)
            .replaceAll(match -> "\\\\u%04x".formatted((int) match.group().charAt(0)))
        + '"';
  }

  static String escapeComment(String text) {
    return UNPRINTABLE.matcher(text).replaceAll(" ");
  }

  static boolean isUsableInExpression(String column) {
    return !column.contains("`") && !UNPRINTABLE.matcher(column).find();
  }

  /** Returns {@code column} as an SQL identifier, in backticks if it is a keyword or not a word. */
  static String escapeIdentifier(String column) {
    boolean plain = WORD.matcher(column).matches() && !Expressions.isKeyword(column);
    return plain ? column : '`' + column.replace("`", "``") + '`';
  }

  /**
   * Converts {@code text} to a valid source, feature view or feature name; {@code fallback} if
   * nothing remains.
   */
  static String toName(String text, String fallback) {
    String name = sanitizeName(text.replaceAll("(?<=\\p{Ll})(?=\\p{Lu})", "_"), "[^A-Za-z0-9]+");
    return name.isEmpty() ? fallback : name.toLowerCase(Locale.ROOT);
  }

  static String toProjectName(String text) {
    if (text.matches("[A-Za-z][A-Za-z0-9_-]*")) {
      return text;
    }
    String name = sanitizeName(text, "[^A-Za-z0-9-]+");
    return name.isEmpty() ? "features" : name;
  }

  private static String sanitizeName(String text, String forbidden) {
    String name =
        Normalizer.normalize(text, Normalizer.Form.NFD)
            .replaceAll("\\p{M}", "")
            .replaceAll(forbidden, "_")
            .replaceFirst("^[^A-Za-z]+", "");
    return name.substring(0, Math.min(name.length(), MAX_NAME_LENGTH)).replaceFirst("_$", "");
  }
}
