package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.codec.Json;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.WindowedFeature;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.Window;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Generates records of one source that hit the edge cases of its features: window boundaries, equal
 * times, late events, duplicates, nulls and hot keys.
 */
final class RecordGenerator {
  /**
   * Daylight saving time starts four days later in America, and three weeks after that in Europe.
   */
  private static final long START = Micros.of(Instant.parse("2025-03-05T00:00:00Z"));

  private static final long FAR_FUTURE = Micros.of(Instant.parse("2099-01-01T00:00:00Z"));
  private static final Pattern STRING_LITERAL = Pattern.compile("'([^'\\\\]+)'");
  private static final Pattern NUMBER_LITERAL =
      Pattern.compile("(?<![\\w.])\\d{1,9}(\\.\\d{1,9})?(?![\\w.])");
  private static final List<String> TEXTS =
      List.of("a", "b", "7", "007", "a|b", "\uFF5E", "\uD83D\uDE00");
  private static final List<String> DOUBLES =
      List.of("0.1", "-0.0", "1e16", "-1e16", "1000000001", "1e-9");

  private final Source source;
  private final Random random;
  private final List<Window> windows;
  private final Set<Integer> keySlots = new HashSet<>();
  private final List<String> texts = new ArrayList<>(TEXTS);
  private final List<BigDecimal> numbers =
      new ArrayList<>(List.of(BigDecimal.ZERO, BigDecimal.TEN));
  private final List<Long> times = new ArrayList<>(List.of(START));
  private final long span;

  RecordGenerator(Plan plan, Source source, Random random) {
    this.source = source;
    this.random = random;
    List<Aggregation> aggregations = plan.getAggregations(source);
    this.windows =
        aggregations.stream()
            .flatMap(next -> next.getSchema().features().stream())
            .map(WindowedFeature::window)
            .toList();
    aggregations.forEach(aggregation -> keySlots.addAll(aggregation.getView().key()));
    long longestWindow =
        windows.stream()
            .mapToLong(window -> QueryRows.findExitTime(window, START) - START)
            .max()
            .orElse(0);
    this.span = Math.clamp(3 * longestWindow, Micros.HOUR, 400 * Micros.DAY);
    // Filters and checks compare with the definition's constants, so values near those constants
    // exercise both outcomes.
    STRING_LITERAL
        .matcher(plan.text())
        .results()
        .forEach(found -> texts.add(found.group(1).replace("%", "")));
    NUMBER_LITERAL
        .matcher(plan.text())
        .results()
        .forEach(found -> numbers.add(new BigDecimal(found.group())));
  }

  /** Returns about {@code count} records, in an order in which a third are late or early. */
  List<byte[]> generateRecords(int count) {
    @SuppressWarnings("ArrayRecordComponent") // equals() is never called.
    record ScheduledRecord(long sentAt, byte[] json) {}
    List<ScheduledRecord> scheduled = new ArrayList<>();
    for (int id = 0; scheduled.size() < count; id++) {
      long time = id == 1 ? FAR_FUTURE : generateTime();
      long delay = random.nextInt(3) == 0 ? random.nextLong(-span / 10, span) : 0;
      byte[] json = generateRecord(id, time, time + delay);
      scheduled.add(new ScheduledRecord(id == 1 ? START : time + delay, json));
      if (random.nextInt(12) == 0) {
        scheduled.add(new ScheduledRecord(time + random.nextLong(span), json));
      }
    }
    scheduled.add(new ScheduledRecord(START, "{\"cut\": \"short".getBytes(UTF_8)));
    return scheduled.stream()
        .sorted(Comparator.comparingLong(ScheduledRecord::sentAt))
        .map(ScheduledRecord::json)
        .toList();
  }

  /**
   * Returns an event time: random, equal to an earlier one, a window length or session gap after
   * one, or at a window boundary.
   */
  private long generateTime() {
    long randomTime = START + random.nextLong(span);
    long earlier = pickRandom(times);
    long time =
        switch (windows.isEmpty() ? 0 : random.nextInt(6)) {
          case 1 -> earlier;
          case 2 -> QueryRows.findExitTime(pickRandom(windows), earlier) + random.nextInt(-2, 1);
          case 3 -> pickRandom(windows).getStart(randomTime) + random.nextInt(2);
          case 4 -> pickRandom(windows).getEnd(randomTime) + random.nextInt(-1, 1);
          default -> randomTime;
        };
    times.add(time >= START - span && time <= START + span ? time : randomTime);
    return times.getLast();
  }

  private byte[] generateRecord(int id, long time, long arrival) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    Expression arrivalExpression = source.arrival();
    for (int slot = 0; slot < source.columns().fields().size(); slot++) {
      Field field = source.columns().fields().get(slot);
      boolean isTimeColumn = source.time().slots().contains(slot);
      boolean isArrivalColumn =
          !isTimeColumn && arrivalExpression != null && arrivalExpression.slots().contains(slot);
      Object value =
          field.type() == Type.Simple.TIMESTAMP
              ? field
                  .timestampFormat()
                  .formatTime(
                      Micros.toInstant(isArrivalColumn ? arrival : time), source.columns().zone())
              : source.id().contains(slot) && !keySlots.contains(slot)
                  ? (Object) id
                  : generateValue(field.type(), keySlots.contains(slot), isTimeColumn);
      fields.put(field.name(), !isTimeColumn && random.nextInt(15) == 0 ? null : value);
    }
    return Json.toBytes(json -> Json.write(json, fields));
  }

  private Object generateValue(Type type, boolean isKey, boolean isTime) {
    // Half of all records have the first key, a quarter the second, and so on.
    int rank = Integer.numberOfTrailingZeros(random.nextInt() | 1 << 6);
    BigDecimal number =
        isKey
            ? BigDecimal.valueOf(rank)
            : isTime
                ? BigDecimal.valueOf(random.nextInt(24))
                : pickRandom(numbers)
                    .add(
                        BigDecimal.valueOf(
                            random.nextBoolean()
                                ? random.nextInt(-1, 2) * 100L
                                : random.nextInt(-200, 20_000),
                            2));
    return switch (type) {
      case Type.Simple.STRING ->
          isKey && random.nextInt(8) > 0 ? texts.get(rank) : pickRandom(texts);
      case Type.Simple.BOOLEAN -> random.nextBoolean();
      case Type.Simple.DOUBLE ->
          !isKey && !isTime && random.nextInt(4) == 0 ? pickRandom(DOUBLES) : number;
      case Type.Decimal(int precision, int scale) ->
          number
              .remainder(BigDecimal.TEN.pow(precision - scale))
              .setScale(scale, RoundingMode.DOWN);
      default -> number.longValue();
    };
  }

  private <T> T pickRandom(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
