package dev.tandem.features.expression;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * Writes the normal form of an expression. Fingerprints hash this text, so any change to it
 * invalidates stored batch views.
 */
record NormalFormWriter(FieldResolver resolver) {
  private static final Pattern WORD = Pattern.compile("[\\p{L}_][\\p{L}\\p{M}\\p{N}_]*+");
  private static final Set<String> RESERVED =
      Set.of("case", "when", "not", "null", "true", "false");

  String write(SyntaxNode node) {
    return switch (node) {
      case SyntaxNode.Name name -> quoteName(resolver.getDeclaredName(name));
      case SyntaxNode.Literal literal -> literal.sql();
      case SyntaxNode.Keyword keyword -> keyword.text();
      case SyntaxNode.Interval interval -> "interval " + interval.amount() + " " + interval.unit();
      case SyntaxNode.Function call ->
          call.isCast()
              ? "cast" + writeList(call.arguments(), " as ")
              : call.name() + writeList(call.arguments(), ", ");
      case SyntaxNode.Operator(String name, List<SyntaxNode> operands, _) ->
          writeOperator(name, operands);
    };
  }

  private static String quoteName(String name) {
    return WORD.matcher(name).matches() && !RESERVED.contains(name.toLowerCase(Locale.ROOT))
        ? name
        : "`" + name.replace("`", "``") + "`";
  }

  private String writeOperator(String name, List<SyntaxNode> operands) {
    if (name.equals("case")) {
      return writeCase(operands);
    }
    if (operands.size() == 1 && (name.equals("-") || name.equals("+"))) {
      // Without parentheses the sign would become part of a literal.
      return name + writeList(operands, "");
    }
    String first = writeOperand(operands.getFirst());
    if (name.equals("in")) {
      return first + " in " + writeList(operands.subList(1, operands.size()), ", ");
    }
    if (operands.size() == 1) {
      return name.startsWith("is ") ? first + " " + name : name + " " + first;
    }
    String binary = first + " " + name + " " + writeOperand(operands.get(1));
    return operands.size() == 2
        ? binary
        : binary + (name.equals("between") ? " and " : " escape ") + writeOperand(operands.get(2));
  }

  private String writeCase(List<SyntaxNode> operands) {
    StringJoiner text = new StringJoiner(" ").add("case");
    int next = 0;
    if (operands.size() % 2 == 0) {
      text.add(write(operands.get(next++)));
    }
    for (; next < operands.size() - 1; next += 2) {
      text.add("when")
          .add(write(operands.get(next)))
          .add("then")
          .add(write(operands.get(next + 1)));
    }
    return text.add("else").add(write(operands.getLast())).add("end").toString();
  }

  private String writeOperand(SyntaxNode node) {
    return node instanceof SyntaxNode.Operator ? "(" + write(node) + ")" : write(node);
  }

  private String writeList(List<SyntaxNode> items, String separator) {
    StringJoiner text = new StringJoiner(separator, "(", ")");
    for (SyntaxNode item : items) {
      text.add(write(item));
    }
    return text.toString();
  }
}
