package dev.tandem.serving.http;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.record.NameMatcher;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Matches the names in one part of a request by the rule of {@link NameMatcher}. Thread-safe. */
final class RequestNames {
  private final String subject;
  private final Set<String> declaredNames;
  private final NameMatcher matcher;

  /** {@code subject} starts an error message, as in "The query". */
  RequestNames(String subject, Collection<String> declaredNames) {
    this.subject = subject;
    this.declaredNames = new LinkedHashSet<>(declaredNames);
    this.matcher = new NameMatcher(declaredNames);
  }

  /**
   * Returns {@code names}, each replaced by the declared name that it matches, if any.
   *
   * @throws HttpException with status 400 if a match is ambiguous
   */
  List<String> matchAll(List<String> names) {
    try {
      return matcher.matchAll(names);
    } catch (InvalidValueException e) {
      throw new HttpException(400, subject + " " + e.getReason() + ".");
    }
  }

  /** As {@link #matchAll}, for the keys of {@code values}, which it returns if all are declared. */
  Map<String, String> matchKeys(Map<String, String> values) {
    if (declaredNames.containsAll(values.keySet())) {
      return values;
    }
    List<String> names = values.keySet().stream().sorted().toList();
    List<String> matchedNames = matchAll(names);
    Map<String, String> matched = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      matched.put(matchedNames.get(i), values.getOrDefault(names.get(i), ""));
    }
    return matched;
  }

  /** As {@link #matchKeys}, but a key that matches no declared name gets status 400. */
  Map<String, String> requireKnownKeys(Map<String, String> values) {
    Map<String, String> matched = matchKeys(values);
    for (String name : matched.keySet()) {
      if (!declaredNames.contains(name)) {
        throw new HttpException(
            400,
            "'"
                + name
                + "' is not a parameter of this lookup. "
                + NameSuggestions.suggest(name, declaredNames));
      }
    }
    return matched;
  }

  /**
   * Returns the declared name for a member of a streamed JSON object, or {@code name} if none
   * matches. The declared names must not match one another.
   *
   * @param earlierNames the member name that has matched each declared name so far; this call adds
   *     to it
   * @throws HttpException with status 400 if two different member names match one declared name
   */
  String matchMember(String name, Map<String, String> earlierNames) {
    List<String> candidates = matcher.findCandidates(name);
    if (candidates.isEmpty()) {
      return name;
    }
    String earlier = earlierNames.put(candidates.getFirst(), name);
    if (earlier != null && !earlier.equals(name)) {
      throw new HttpException(
          400, "%s has both '%s' and '%s'. Remove one.".formatted(subject, earlier, name));
    }
    return candidates.getFirst();
  }
}
