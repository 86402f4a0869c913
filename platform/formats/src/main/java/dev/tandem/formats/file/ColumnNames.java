package dev.tandem.formats.file;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.record.NameMatcher;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Applies {@link NameMatcher} to the header, schema or nested keys of a file. Thread-safe. */
public final class ColumnNames {
  private static final int MAX_LISTED_CHARACTERS = 400;

  private final Set<String> declared = new TreeSet<>();
  private final Set<String> required;
  private final NameMatcher headerMatcher;
  private final NameMatcher anyKeyMatcher;
  private final Map<String, NameMatcher> matchersByParent = new HashMap<>();

  public ColumnNames(FileReadSchema schema) {
    required = new TreeSet<>(schema.required());
    declared.addAll(required);
    schema.fields().forEach(field -> declared.add(field.name()));
    Map<String, List<String>> keysByParent = new HashMap<>();
    for (String name : declared) {
      // Any run of a dotted name's parts can be one key: a.b.c is also {"a": {"b.c": ...}}.
      List<String> parts = List.of(name.split("\\.", -1));
      String parent = "";
      for (int from = 0; from < parts.size(); from++) {
        List<String> keys = keysByParent.computeIfAbsent(parent, _ -> new ArrayList<>());
        for (int to = from + 1; to <= parts.size(); to++) {
          keys.add(String.join(".", parts.subList(from, to)));
        }
        parent += parts.get(from) + ".";
      }
    }
    keysByParent.forEach((parent, keys) -> matchersByParent.put(parent, new NameMatcher(keys)));
    headerMatcher = new NameMatcher(declared);
    anyKeyMatcher = new NameMatcher(keysByParent.values().stream().flatMap(List::stream).toList());
  }

  /**
   * Returns the keys of one object, with each replaced by the declared name that it matches, if
   * any.
   *
   * @param parent the object's declared name followed by a dot; empty at the top level
   * @throws InvalidValueException if two keys match one field, or one key matches two
   */
  public List<String> matchNested(String parent, List<String> keys) {
    NameMatcher matcher = matchersByParent.get(parent);
    return matcher == null ? keys : matcher.matchAll(keys);
  }

  /**
   * Checks that {@code matched} contains every required column.
   *
   * @param location the location prefix of the error message
   * @param otherAdvice further advice to append to the message; may be empty
   * @throws FileLayoutException if a required column is missing
   */
  public void requireColumns(List<String> matched, String location, String otherAdvice) {
    requireColumns(matched, location, otherAdvice, false);
  }

  void requireColumns(
      List<String> matched, String location, String otherAdvice, boolean suggestsCsvSettings) {
    List<String> missing = required.stream().filter(name -> !matched.contains(name)).toList();
    if (missing.isEmpty()) {
      return;
    }
    String listed = String.join(", ", matched);
    List<String> undeclared = matched.stream().filter(name -> !declared.contains(name)).toList();
    String hint = NameSuggestions.suggest(missing.getFirst(), undeclared);
    throw new FileLayoutException(
        "%sthere is no column '%s' among: %s. %s"
            .formatted(
                location,
                String.join("' or '", missing),
                listed.length() > MAX_LISTED_CHARACTERS
                    ? listed.substring(0, MAX_LISTED_CHARACTERS) + "..."
                    : listed,
                hint.endsWith("?") ? hint + " " : ""),
        "Rename the column in the file or in tandem.yaml." + otherAdvice,
        missing,
        suggestsCsvSettings);
  }

  List<String> matchHeader(List<String> keys) {
    return headerMatcher.matchAll(keys);
  }

  /** Returns the declared names that any of {@code cells} could match. */
  Set<String> findDeclaredNames(List<String> cells) {
    Set<String> present = new HashSet<>();
    cells.forEach(cell -> present.addAll(headerMatcher.findCandidates(cell)));
    return present;
  }

  /**
   * Returns whether a row that contains the declared names {@code present} is certainly the header.
   */
  boolean identifiesHeader(Collection<String> present) {
    return present.containsAll(required) && present.size() >= Math.min(2, declared.size());
  }

  boolean matchesInexactly(String key) {
    return anyKeyMatcher.findCandidates(key).stream().anyMatch(name -> !name.equals(key));
  }
}
