package dev.tandem.features.expression;

import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;
import static dev.tandem.features.value.Type.Simple.TIMESTAMP;

import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Timestamp functions, evaluated in the scope's zone. */
final class TimeFunctions {

  private TimeFunctions() {}

  static void registerAll(ScalarFunctionRegistry.Builder registry) {
    registry.register("year", call -> bindField(call, LocalDateTime::getYear));
    registry.register(
        "quarter", call -> bindField(call, local -> local.get(IsoFields.QUARTER_OF_YEAR)));
    registry.register("month", call -> bindField(call, LocalDateTime::getMonthValue));
    registry.register("day", call -> bindField(call, LocalDateTime::getDayOfMonth));
    registry.register("dayofmonth", call -> bindField(call, LocalDateTime::getDayOfMonth));
    registry.register(
        "dayofweek", call -> bindField(call, local -> local.getDayOfWeek().plus(1).getValue()));
    registry.register(
        "weekday", call -> bindField(call, local -> local.getDayOfWeek().getValue() - 1L));
    registry.register("dayofyear", call -> bindField(call, LocalDateTime::getDayOfYear));
    registry.register(
        "weekofyear",
        call -> bindField(call, local -> local.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR)));
    registry.register("hour", call -> bindField(call, LocalDateTime::getHour));
    registry.register("minute", call -> bindField(call, LocalDateTime::getMinute));
    registry.register("second", call -> bindField(call, LocalDateTime::getSecond));
    registry.register("date_trunc", TimeFunctions::bindDateTrunc);
    registry.register("timestampadd", TimeFunctions::bindTimestampAdd);
    registry.register("timestampdiff", TimeFunctions::bindTimestampDiff);
    registry.register("datediff", TimeFunctions::bindDateDiff);
    registry.register("unix_timestamp", TimeFunctions::bindUnixTimestamp);
    registry.register("unix_seconds", call -> bindToEpoch(call, Micros.SECOND));
    registry.register("unix_millis", call -> bindToEpoch(call, Micros.MILLISECOND));
    registry.register("unix_micros", call -> bindToEpoch(call, 1));
    registry.register("timestamp_seconds", TimeFunctions::bindTimestampSeconds);
    registry.register("timestamp_millis", call -> bindFromEpoch(call, Micros.MILLISECOND));
    registry.register("timestamp_micros", call -> bindFromEpoch(call, 1));
    registry.register("to_timestamp", TimeFunctions::bindToTimestamp);
    registry.register("make_timestamp", TimeFunctions::bindMakeTimestamp);
    registry.register("date_format", TimeFunctions::bindDateFormat);
  }

  private static TypedExpression bindField(Invocation call, ToLongFunction<LocalDateTime> field) {
    ZoneId zone = call.zone();
    return NullPropagation.bind(
        LONG,
        call.getSingleArgument(TIMESTAMP),
        (Instant time) -> field.applyAsLong(LocalDateTime.ofInstant(time, zone)));
  }

  private static TimeUnit getUnitArgument(Invocation call) {
    String name = (String) call.getConstantArgument(0, STRING, "unit, such as 'day',");
    return switch (name.toLowerCase(Locale.ROOT)) {
      case "yyyy", "yy" -> TimeUnit.YEAR;
      case "mm", "mon" -> TimeUnit.MONTH;
      case "dd" -> TimeUnit.DAY;
      default -> TimeUnit.of(name, call.getArgument(0).offset());
    };
  }

  private static TypedExpression bindDateTrunc(Invocation call) {
    call.requireArgumentCount(2);
    TimeUnit unit = getUnitArgument(call);
    return NullPropagation.bind(
        TIMESTAMP,
        call.getArgument(1, TIMESTAMP),
        (Instant time) -> unit.truncate(time, call.zone()));
  }

  private static TypedExpression bindTimestampAdd(Invocation call) {
    call.requireArgumentCount(3);
    TimeUnit unit = getUnitArgument(call);
    return NullPropagation.bind(
        TIMESTAMP,
        call.getArgument(1, LONG),
        call.getArgument(2, TIMESTAMP),
        (Long amount, Instant time) -> unit.add(amount, time, call.zone()));
  }

  private static TypedExpression bindTimestampDiff(Invocation call) {
    call.requireArgumentCount(3);
    TimeUnit unit = getUnitArgument(call);
    return NullPropagation.bind(
        LONG,
        call.getArgument(1, TIMESTAMP),
        call.getArgument(2, TIMESTAMP),
        (Instant start, Instant end) -> unit.countBetween(start, end, call.zone()));
  }

  private static TypedExpression bindDateDiff(Invocation call) {
    call.requireArgumentCount(2);
    ZoneId zone = call.zone();
    return NullPropagation.bind(
        LONG,
        call.getArgument(0, TIMESTAMP),
        call.getArgument(1, TIMESTAMP),
        (Instant end, Instant start) ->
            LocalDate.ofInstant(end, zone).toEpochDay()
                - LocalDate.ofInstant(start, zone).toEpochDay());
  }

  private static TypedExpression bindUnixTimestamp(Invocation call) {
    if (call.getArgumentCount() == 0) {
      throw new ExpressionException(
          FunctionErrors.describeNondeterministic("unix_timestamp()"), call.offset());
    }
    TypedExpression time =
        call.getArgumentCount() == 1 ? call.getSingleArgument(TIMESTAMP) : bindToTimestamp(call);
    // Spark rounds toward 1970 here, and down in unix_seconds.
    return NullPropagation.bind(LONG, time, (Instant value) -> Micros.of(value) / Micros.SECOND);
  }

  private static TypedExpression bindToEpoch(Invocation call, long unit) {
    return NullPropagation.bind(
        LONG,
        call.getSingleArgument(TIMESTAMP),
        (Instant time) -> Math.floorDiv(Micros.of(time), unit));
  }

  private static TypedExpression bindFromEpoch(Invocation call, long unit) {
    return NullPropagation.bind(
        TIMESTAMP,
        call.getSingleArgument(LONG),
        (Long count) -> Micros.toInstant(Math.multiplyExact(count.longValue(), unit)));
  }

  private static TypedExpression bindTimestampSeconds(Invocation call) {
    call.requireArgumentCount(1);
    TypedExpression seconds = call.getNumericArgument(0);
    return seconds.type() instanceof Type.Decimal
        ? NullPropagation.bind(
            TIMESTAMP,
            seconds,
            (BigDecimal value) -> Micros.toInstant(value.movePointRight(6).longValueExact()))
        : call.convert(seconds, TIMESTAMP);
  }

  private static TypedExpression bindToTimestamp(Invocation call) {
    call.requireArgumentCount(1, 2);
    if (call.getArgumentCount() == 1 || call.getArgument(0).type() == TIMESTAMP) {
      return Casts.cast(call.getArgument(0), TIMESTAMP, call.zone());
    }
    TimePattern pattern = TimePattern.forParsing(call, 1);
    return NullPropagation.bind(
        TIMESTAMP, call.getArgument(0, STRING), (String text) -> pattern.parse(text));
  }

  private static TypedExpression bindDateFormat(Invocation call) {
    call.requireArgumentCount(2);
    TimePattern pattern = TimePattern.forFormatting(call, 1);
    return NullPropagation.bind(
        STRING, call.getArgument(0, TIMESTAMP), (Instant time) -> pattern.format(time));
  }

  private static TypedExpression bindMakeTimestamp(Invocation call) {
    call.requireArgumentCount(6, 7);
    List<TypedExpression> fields =
        IntStream.range(0, 6)
            .mapToObj(i -> call.getArgument(i, i < 5 ? LONG : new Type.Decimal(16, 6)))
            .toList();
    TypedExpression zone = call.getArgument(6, STRING, "");
    boolean hasZoneArgument = call.getArgumentCount() == 7;
    return NullPropagation.bindVariadic(
        TIMESTAMP,
        Stream.concat(fields.stream(), Stream.of(zone)).toList(),
        values ->
            createTimestamp(
                values,
                hasZoneArgument ? TimestampStrings.parseZone((String) values[6]) : call.zone()));
  }

  private static @Nullable Instant createTimestamp(Object[] fields, ZoneId zone) {
    long micros = ((BigDecimal) fields[5]).unscaledValue().longValue();
    if (micros < 0 || micros > Micros.MINUTE) {
      return null;
    }
    return LocalDateTime.of(
            toInt(fields[0]),
            toInt(fields[1]),
            toInt(fields[2]),
            toInt(fields[3]),
            toInt(fields[4]))
        .plus(micros, ChronoUnit.MICROS)
        .atZone(zone)
        .toInstant();
  }

  private static int toInt(Object field) {
    return Math.toIntExact((Long) field);
  }
}
