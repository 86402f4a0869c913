package dev.tandem.features.error;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Collectors;

/** Suggests corrections for misspelled names in error messages. Thread-safe. */
public final class NameSuggestions {
  private static final int MAX_LISTED = 20;

  private NameSuggestions() {}

  /**
   * Returns a sentence that suggests the choice closest to {@code name}, or that lists {@code
   * choices} if none is close.
   */
  public static String suggest(String name, Collection<String> choices) {
    String lower = name.toLowerCase(Locale.ROOT);
    return choices.stream()
        .filter(
            choice -> computeEditDistance(lower, choice) <= Math.max(1, (lower.length() + 1) / 3))
        .min(Comparator.comparingInt(choice -> computeEditDistance(lower, choice)))
        .map(choice -> "Did you mean '" + choice + "'?")
        .orElseGet(() -> listChoices(choices));
  }

  private static String listChoices(Collection<String> choices) {
    if (choices.isEmpty()) {
      return "None is declared.";
    }
    String listed = choices.stream().limit(MAX_LISTED).collect(Collectors.joining(", "));
    return "Choose from: " + listed + (choices.size() > MAX_LISTED ? ", ..." : ".");
  }

  /** Returns the edit distance, in which transposing two adjacent characters is one edit. */
  private static int computeEditDistance(String a, String choice) {
    String b = choice.toLowerCase(Locale.ROOT);
    if (Math.abs(a.length() - b.length()) > b.length()) {
      return Integer.MAX_VALUE;
    }
    int[][] edits = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          edits[i][j] = i + j;
          continue;
        }
        int replace = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        edits[i][j] = Math.min(replace, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
      }
    }
    return edits[a.length()][b.length()];
  }
}
