package dev.tandem.batch;

import dev.tandem.features.value.Micros;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Random typed expressions, each with the Spark SQL that should equal it. That is the same text,
 * with every operation wrapped in the documented differences from Spark.
 */
final class ExpressionGenerator {
  static final String KINDS = "LDMSBT";

  private static final Pattern ALTERNATIVES = Pattern.compile("\\[([^]]*)]");
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w)}");
  private static final Map<Character, String> LITERALS =
      Map.of(
          'L', "0L;1L;-1L;12L;3000000000;9223372036854775807;-9223372036854775808",
          'D', "0D;0.5D;-2.5D;1e3;1e-7;1e300",
          'M', "0.0;0.05;2.5;-1.005;100.00;7BD;12345678901234567890123",
          'B', "true;false",
          'T', "timestamp '2024-03-09 02:30:00';timestamp '2024-11-03 01:30:00.5-05:00'",
          'i', "0;1;2;-3;100;2147483647",
          'k', "0L;1L;2L;-2L");

  private final Random random;

  record Sample(String sql, String sparkSql) {}

  ExpressionGenerator(Random random) {
    this.random = random;
  }

  /** Fills a template with operands that are at most {@code depth} operations deep. */
  Sample fillTemplate(String template, char kind, int depth) {
    String[] forms = template.split(" => ", -1);
    String sql =
        ALTERNATIVES
            .matcher(forms[0])
            .replaceAll(found -> Matcher.quoteReplacement(pickAlternative(found.group(1))));
    char shared = KINDS.charAt(random.nextInt(KINDS.length()));
    List<Sample> operands =
        PLACEHOLDER
            .matcher(sql)
            .results()
            .map(placeholder -> placeholder.group(1).charAt(0))
            .map(placeholder -> generateOperand(placeholder == 'X' ? shared : placeholder, depth))
            .toList();
    return new Sample(
        insertOperands(sql, operands.stream().map(Sample::sql).toList()),
        wrapForSpark(
            insertOperands(
                forms.length > 1 ? forms[1] : sql,
                operands.stream().map(Sample::sparkSql).toList()),
            kind));
  }

  private Sample generateOperand(char placeholder, int depth) {
    char kind = placeholder == 'N' ? "LDM".charAt(random.nextInt(3)) : placeholder;
    if (depth > 0 && Character.isUpperCase(kind) && random.nextInt(3) > 0) {
      List<String> templates = ExpressionTemplates.of(kind);
      Sample inner = fillTemplate(templates.get(random.nextInt(templates.size())), kind, depth - 1);
      return new Sample("(" + inner.sql() + ")", inner.sparkSql());
    }
    // A string literal that cannot be converted is refused, so strings come from columns.
    boolean literal = kind == 'i' || (LITERALS.containsKey(kind) && random.nextInt(5) == 0);
    String leaf = pickAlternative(literal ? LITERALS.get(kind) : EdgeCaseRows.NAMES.get(kind));
    return new Sample(leaf, leaf);
  }

  private String pickAlternative(String alternatives) {
    String[] choices = alternatives.split(";", -1);
    return choices[random.nextInt(choices.length)];
  }

  private static String insertOperands(String template, List<String> operands) {
    Deque<String> remaining = new ArrayDeque<>(operands);
    return PLACEHOLDER
        .matcher(template)
        .replaceAll(placeholder -> {
          int index = Character.digit(placeholder.group(1).charAt(0), 10);
          return Matcher.quoteReplacement(index < 0 ? remaining.remove() : operands.get(index));
        });
  }

  /** Adding zero widens an int and clears the sign of -0.0, but hides no other wrong type. */
  private static String wrapForSpark(String sql, char kind) {
    String lenient = "null_on_error(" + sql + ")";
    return switch (kind) {
      case 'L' -> "(" + lenient + " + 0L)";
      case 'D' -> "(" + wrapInNullGuard(lenient, "abs(v) <= " + Double.MAX_VALUE) + " + 0)";
      case 'T' ->
          wrapInNullGuard(
              lenient, "unix_micros(v) >= " + Micros.MIN + " and unix_micros(v) <= " + Micros.MAX);
      default -> lenient;
    };
  }

  private static String wrapInNullGuard(String sql, String condition) {
    return "get(filter(array(" + sql + "), v -> " + condition + "), 0)";
  }
}
