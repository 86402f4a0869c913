package dev.tandem.storage.catalog;

import dev.tandem.features.codec.Json;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;

/** Finds the values of an entity in text, where they are not part of a longer word or number. */
public final class EntityPattern implements Serializable {
  private static final String TOKEN_START = "(?<![\\p{L}\\p{N}])(?<!\\d[.:-])";
  private static final String TOKEN_END = "(?![\\p{L}\\p{N}])(?![.:-]\\d)";

  private final List<Pattern> patterns;

  /** Creates a pattern for the typed {@code values} of the entity's columns. */
  public EntityPattern(Collection<Object> values) {
    this.patterns = values.stream().map(EntityPattern::compile).toList();
  }

  /** Returns whether {@code text} contains at least one of the values. */
  public boolean findAny(String text) {
    return patterns.stream().anyMatch(pattern -> pattern.matcher(text).find());
  }

  /** Returns whether each of the values is in at least one of {@code texts}. */
  public boolean findAll(Collection<String> texts) {
    return patterns.stream()
        .allMatch(pattern -> texts.stream().anyMatch(text -> pattern.matcher(text).find()));
  }

  private static Pattern compile(Object value) {
    String text = ErasureTombstones.toCanonicalText(value);
    String json = Json.toText(text);
    String escaped = json.substring(1, json.length() - 1);
    String trailingZeros = !(value instanceof Number) ? "" : text.contains(".") ? "0*" : "(\\.0+)?";
    // The lookahead rejects most positions before the slower lookbehinds run.
    String literal = "(?:" + Pattern.quote(text) + "|" + Pattern.quote(escaped) + ")";
    return Pattern.compile(
        "(?=" + literal + ")" + TOKEN_START + literal + trailingZeros + TOKEN_END);
  }
}
