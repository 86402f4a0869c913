package dev.tandem.formats.record;

import dev.tandem.features.value.InvalidValueException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Matches the names in a file, record or request to declared names, ignoring case, whitespace, and
 * inner hyphens and underscores. An exact match takes precedence. Thread-safe.
 */
public final class NameMatcher {
  private static final Pattern WHITESPACE = Pattern.compile("[\\h\\v\\uFEFF]");
  private static final Pattern INNER_SEPARATORS = Pattern.compile("(?<=[^_-])[_-]++(?=.)");
  private static final int MAX_CACHED_NAMES = 4096;
  private static final int MAX_CACHED_NAME_LENGTH = 200;

  private final Map<String, List<String>> declaredByNormalForm;
  private final Map<String, List<String>> candidateCache = new ConcurrentHashMap<>();

  public NameMatcher(Collection<String> declaredNames) {
    declaredByNormalForm =
        declaredNames.stream()
            .distinct()
            .sorted()
            .collect(
                Collectors.groupingBy(NameMatcher::normalize, Collectors.toUnmodifiableList()));
  }

  /**
   * Returns the form in which matching names are equal. A leading underscore is significant,
   * because {@code _id} and {@code id} are commonly different fields.
   */
  public static String normalize(String name) {
    String lowerCase = Normalizer.normalize(name, Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
    return INNER_SEPARATORS.matcher(WHITESPACE.matcher(lowerCase).replaceAll("")).replaceAll("");
  }

  /** Returns the declared names with the same normal form as {@code name}, sorted. */
  public List<String> findCandidates(String name) {
    List<String> candidates = candidateCache.get(name);
    if (candidates == null) {
      candidates = declaredByNormalForm.getOrDefault(normalize(name), List.of());
      if (name.length() <= MAX_CACHED_NAME_LENGTH) {
        if (candidateCache.size() >= MAX_CACHED_NAMES) {
          candidateCache.clear();
        }
        candidateCache.put(name, candidates);
      }
    }
    return candidates;
  }

  /**
   * Returns {@code names}, in order, with each one that matches replaced by its declared name. A
   * name is unchanged if it matches nothing, or only declared names that {@code names} has exactly.
   *
   * @param names all keys of one object, or all cells of one header
   * @throws InvalidValueException if two names match one declared name, or one matches two; the
   *     reason starts with "has", so that the caller supplies the subject
   */
  public List<String> matchAll(List<String> names) {
    List<String> matched = new ArrayList<>(names);
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      List<String> candidates = findCandidates(name);
      if (candidates.contains(name)) {
        candidates = List.of(name);
      } else if (!candidates.isEmpty()) {
        candidates = new ArrayList<>(candidates);
        candidates.removeIf(names::contains);
      }
      if (candidates.size() > 1) {
        throw new InvalidValueException(
            "has '%s', which could be '%s'; spell it as declared"
                .formatted(name, String.join("' or '", candidates)));
      }
      if (!candidates.isEmpty()) {
        matched.set(i, candidates.getFirst());
        int firstIndex = matched.indexOf(candidates.getFirst());
        if (firstIndex < i) {
          throw new InvalidValueException(
              "has both '%s' and '%s' for the column '%s'; rename or remove one"
                  .formatted(names.get(firstIndex), name, candidates.getFirst()));
        }
      }
    }
    return matched;
  }
}
