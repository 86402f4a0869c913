package dev.tandem.features.window;

import dev.tandem.features.annotation.Internal;
import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Parses the {@code window} setting of a feature. */
@Internal
public final class WindowParser {
  private static final Map<String, String> EXAMPLES_BY_KIND =
      new TreeMap<>(
          Map.of(
              "sliding", "'sliding 5m' or 'sliding 90d step 1h'",
              "tumbling", "'tumbling 1h'",
              "hopping", "'hopping 10m every 5m'",
              "current", "'current 1d'",
              "session", "'session 30m'",
              "lifetime", "'lifetime'"));

  private WindowParser() {}

  /**
   * Parses a window such as {@code sliding 90d step 1h}.
   *
   * @param zone the time zone of calendar steps
   * @throws InvalidValueException if {@code text} is not a valid window
   */
  public static Window parse(String text, ZoneId zone) {
    List<String> words = List.of(text.strip().split("\\s+", -1));
    int size = words.size();
    if (size > 2 && words.get(size - 2).equals("offset")) {
      return new Window.Offset(
          parseWithoutOffset(words.subList(0, size - 2), zone), Durations.parse(words.getLast()));
    }
    return parseWithoutOffset(words, zone);
  }

  private static Window parseWithoutOffset(List<String> words, ZoneId zone) {
    String kind = words.getFirst();
    String form = kind + "/" + (words.size() == 4 ? words.get(2) : words.size() - 1);
    return switch (form) {
      case "sliding/1" -> new Window.Sliding(Durations.parse(words.get(1)));
      case "sliding/step" ->
          new Window.Stepped(Durations.parse(words.get(1)), TimeGrid.parse(words.get(3), zone));
      case "current/1" -> new Window.Stepped(0, parsePeriod(words.get(1), zone));
      case "tumbling/1" ->
          switch (parsePeriod(words.get(1), zone)) {
            case TimeGrid.Elapsed step -> new Window.Hopping(step.length(), step);
            case TimeGrid.Calendar step -> new Window.CalendarHopping(step.count(), step);
          };
      case "hopping/every" -> parseHopping(words.get(1), TimeGrid.parse(words.get(3), zone));
      case "session/1" -> new Window.Session(Durations.parse(words.get(1)));
      case "lifetime/0" -> new Window.Lifetime();
      default ->
          throw new InvalidValueException(
              String.join(" ", words), "is not a window. " + suggestFix(kind));
    };
  }

  private static String suggestFix(String kind) {
    if (EXAMPLES_BY_KIND.containsKey(kind)) {
      return "Write it as "
          + EXAMPLES_BY_KIND.get(kind)
          + ", and end it with 'offset 7d' to look further back.";
    }
    return kind.matches("\\d.*")
        ? "Did you mean 'sliding " + kind + "'?"
        : NameSuggestions.suggest(kind, EXAMPLES_BY_KIND.keySet());
  }

  private static TimeGrid parsePeriod(String text, ZoneId zone) {
    return switch (text) {
      case "1w" -> new TimeGrid.Calendar(1, ChronoUnit.WEEKS, zone);
      case "1mo" -> new TimeGrid.Calendar(1, ChronoUnit.MONTHS, zone);
      default -> TimeGrid.parse(text, zone);
    };
  }

  private static Window parseHopping(String length, TimeGrid every) {
    return switch (every) {
      case TimeGrid.Elapsed step -> new Window.Hopping(Durations.parse(length), step);
      case TimeGrid.Calendar step when length.endsWith("d") ->
          new Window.CalendarHopping(Durations.parse(length) / Micros.DAY, step);
      case TimeGrid.Calendar _ ->
          throw new InvalidValueException(
              length, "must be in d, since the step counts local days. Or write the step in h");
    };
  }
}
