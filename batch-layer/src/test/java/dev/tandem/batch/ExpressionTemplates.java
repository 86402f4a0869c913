package dev.tandem.batch;

import java.util.List;
import java.util.Map;

/**
 * Every operator and function, by the kind of its result. A letter in braces is a placeholder:
 * {@code L} is a long, {@code D} a double, {@code M} a decimal, {@code S} a string, {@code B} a
 * boolean and {@code T} a timestamp; {@code N} is any number and {@code X} one kind throughout.
 * {@code i} is a small literal and {@code k} a small long. {@code w} is a string column, for
 * operands where a computed string might denote an infinity or a time that only Spark has. Brackets
 * hold alternatives. Where Spark needs other text, it follows {@code =>}.
 */
final class ExpressionTemplates {
  private static final String UNITS =
      "[microsecond;millisecond;second;minute;hour;day;week;month;quarter;year]";

  static final String OF_ANY_KIND =
      """
      coalesce({X}, {X}, {X})
      [nvl;ifnull;nullif;greatest;least]({X}, {X})
      [coalesce;greatest;least](null, {X}, {X})
      nvl2({S}, {X}, {X})
      if({B}, {X}, [{X};null])
      case when {B} then {X} when {B} then {X} [else {X};] end
      case {k} when {k} then {X} when [1;2.0;'3';null] then {X} [else {X};] end
      """;

  static final Map<Character, String> BY_KIND =
      Map.of(
          'L',
          """
          {L} [+;-;*;%;div] {L}
          {L} [+;-;*;%;div] [{i};'7';null]
          {k} [+;-;*] {k} [+;-;*] - {k} [+;-;*] {k}
          [{M};{L}] div {M} => if(abs({0} div {1} - double({0}) / {1}) < 1e18, {0} div {1}, null)
          [-;+;abs]({L})
          [mod;pmod]({L}, {L})
          round({L}[;, -1;, -18;, -19;, 2])
          [floor;ceil;ceiling]([{L};{k} * 0.37D])
          [cast;try_cast]([{N};{S};{B};{T}] as [long;bigint])
          length([{S};{N}])
          instr({S}, {S})
          [year;quarter;month;day;dayofmonth;dayofweek;weekday;dayofyear;weekofyear]({T})
          [hour;minute;second]({T})
          [unix_timestamp;unix_seconds;unix_millis;unix_micros]({T})
          unix_timestamp({S}, 'yyyy-MM-dd')
          timestampdiff(UNITS, {T}, {T})
          datediff({T}, {T})
          size([recent;counts])
          element_at(recent, {k}) => element_at(recent, int({0}))
          element_at(counts, {S})
          """,
          'D',
          """
          {D} [+;-;*;%] [{N};'1.5']
          {N} [+;-;*;%] {D}
          {M} [+;*] '1.5'
          {N} / [{N};{w};{i}] => cast({0} as double) / cast({1} as double)
          [-;abs]({D})
          [mod;pmod]({D}, {N})
          round({D}[;, 1;, 2;, -1;, 20])
          [sign;signum;sqrt;exp;ln;log;log10;log2;log1p;radians;degrees]([{N};{w}])
          [pow;power;log]({N}, {N})
          pi() * {k}
          cast([{N};{S};{B};{T}] as double)
          [coalesce;greatest]({N}, {D})
          """,
          'M',
          """
          {M} [+;-;*;%] [{M};{L};{i};null]
          [{L};{i}] [+;-;*;%] {M}
          [-;abs;floor;ceil]({M})
          [mod;pmod]({M}, [{M};{L};{i}])
          round({M}[;, 1;, 3;, -1;, -12;, 40])
          cast([{N};{S};{B};{T}] as [decimal;decimal(5,2);decimal(20);decimal(38,20);decimal(3,3)])
          [coalesce;greatest;least;nullif]({M}, [{L};{i}])
          if({B}, [{L};{i}], {M})
          """,
          'S',
          """
          [lower;upper;trim;ltrim;rtrim]({S})
          [substring;substr]({S}, {k}[;, {k}])
          [left;right]({S}, {k})
          {S} || [{S};{N};{B};{T}]
          concat({S}, {S}, {L})
          concat_ws({S}, {S}, [{S};{L}], {S})
          replace({S}, {S}[;, {S}])
          split_part({S}, [{S};'-';' ';'a'], {k})
          [lpad;rpad]({S}, {k}[;, {S}])
          cast([{N};{B};{T}] as string)
          date_format({T}, ['yyyy-MM-dd HH:mm:ss.SSSSSS';'EEE, d MMMM yy';'h:mm a XXX';'D Q E'])
          """,
          'B',
          """
          {X} [=;==;<>;!=;<;<=;>;>=;<=>] {X}
          {N} [=;<>;<;<=;>;>=;<=>] [{N};{i};null]
          [{L};{D};{M};{B};{T}] [=;<;>] {w}
          {T} [<;>=;=] ['2024-03-10 02:30:00';'2024-11-03';'2024-11-03T05:30:00Z']
          {X} is [;not] distinct from {X}
          {B} [and;or] [{B};null]
          [;not] {B} [and;or] [;not] {k} [<;=] {k} [and;or] {B}
          not {B}
          {X} is [;not] null
          [isnull;isnotnull]([{X};recent])
          {B} is [;not] [true;false]
          {X} [;not] in ({X}, {X}[;, null])
          {N} [;not] in ({i}, {N}, 0.5)
          {X} [;not] between {X} and {X}
          {N} [;not] between {N} and {N} [;and {B}]
          {S} [;not] [like;ilike] [pattern;'a%';'%A%a';'_';'%\\\\_%';'__%';'%-%-%']
          {S} like ['%!%';'a!_%'] escape '!'
          [contains;startswith;endswith]({S}, {S})
          cast([{N};{S}] as boolean)
          array_contains(recent, [{k};{D}])
          """,
          'T',
          """
          {T} [+;-] interval [5 minutes;'1' day;25 hours;-1 month;'2 weeks';1 hour 30 seconds;1 year]
          interval 1 day + {T}
          timestampadd(UNITS, [{k};{k} * 13], {T})
          date_trunc(['year';'QUARTER';'mm';'week';'day';'hour';'minute';'second';'millisecond'], {T})
          timestamp_seconds({N})
          [timestamp_millis;timestamp_micros]({L})
          cast({N} as timestamp) => if(abs(double({0})) < 1e12, cast({0} as timestamp), null)
          cast({w} as timestamp)
          to_timestamp([{w};written])
          to_timestamp(written, ['yyyy-MM-dd';'d/M/yyyy H:mm';'yyyy-MM-dd HH:mm:ss.SSS';'MMM d yy h a'])
          make_timestamp(2024, [3;11;{k}], [3;10;31], {k}, 30, [{k};60;59.5;60.5][;, 'Asia/Tokyo'])
          """);

  /** Spark uses {@link Math} for these, whose last bit may depend on the processor. */
  static final String INEXACT =
      """
      [sin;cos;tan;asin;acos;atan]({N})
      atan2({N}, {N})
      """;

  private ExpressionTemplates() {}

  static List<String> of(char kind) {
    return (BY_KIND.get(kind) + OF_ANY_KIND.replace("{X}", "{" + kind + "}"))
        .replace("UNITS", UNITS)
        .lines()
        .toList();
  }
}
