package dev.tandem.serving.http;

import dev.tandem.features.error.NameSuggestions;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Which records a lookup must include. */
public enum Consistency {
  /** Those that the server has applied. */
  EVENTUAL,

  /** All that Kafka had when the request arrived. */
  STRONG;

  /**
   * The request header that sets the level. Unlike the query parameter, it cannot collide with an
   * input named {@code consistency}.
   */
  public static final String HEADER = "Tandem-Consistency";

  static final String PARAMETER = "consistency";

  /**
   * Returns the level named {@code text}, or {@link #EVENTUAL} for null.
   *
   * @throws HttpException with status 400 for an unknown name
   */
  static Consistency parse(@Nullable String text) {
    return switch (text == null ? "eventual" : text.toLowerCase(Locale.ROOT)) {
      case "eventual" -> EVENTUAL;
      case "strong" -> STRONG;
      default ->
          throw new HttpException(
              400,
              "consistency: '"
                  + text
                  + "' is not a consistency level. "
                  + NameSuggestions.suggest(String.valueOf(text), List.of("strong", "eventual")));
    };
  }

  /** Returns the stronger of this level and the one that {@link #parse} gives for {@code text}. */
  Consistency raiseTo(@Nullable String text) {
    return parse(text) == STRONG ? STRONG : this;
  }
}
