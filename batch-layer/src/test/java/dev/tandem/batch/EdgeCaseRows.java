package dev.tandem.batch;

import static dev.tandem.features.value.Type.Simple.BOOLEAN;
import static dev.tandem.features.value.Type.Simple.DOUBLE;
import static dev.tandem.features.value.Type.Simple.LONG;
import static dev.tandem.features.value.Type.Simple.STRING;
import static dev.tandem.features.value.Type.Simple.TIMESTAMP;

import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Rows of the values at which implementations tend to differ. */
final class EdgeCaseRows {
  /** The columns that can fill each kind of placeholder in {@link ExpressionTemplates}. */
  static final Map<Character, String> NAMES =
      Map.of(
          'L',
          "a;b;small",
          'k',
          "small;few",
          'D',
          "x;y",
          'M',
          "amount;amount;rate;wide",
          'S',
          "s;t;s;t;written",
          'w',
          "s;t;written",
          'B',
          "p;q",
          'T',
          "ts;seen");

  private static final List<Long> LONGS =
      List.of(
          0L,
          1L,
          -1L,
          2L,
          7L,
          -15L,
          25L,
          100L,
          1_710_054_000L,
          1L << 31,
          (1L << 53) + 1,
          Long.MAX_VALUE,
          Long.MIN_VALUE);
  private static final List<Long> SMALL =
      List.of(-7L, -2L, -1L, 0L, 1L, 1L, 2L, 2L, 3L, 5L, 12L, 24L);
  private static final List<Double> DOUBLES =
      List.of(
          0.0,
          1.0,
          -1.0,
          0.5,
          -2.5,
          0.1,
          2.675,
          7.0,
          -1e-7,
          1e7,
          1_730_611_800.25,
          0x1p63,
          -1e19,
          Double.MAX_VALUE,
          Double.MIN_VALUE);
  private static final List<String> STRINGS =
      List.of(
          "",
          " ",
          "a",
          "a",
          "A",
          "banana",
          "a_b",
          "50%",
          " a b ",
          "\ta",
          "a-b--c",
          "7",
          " -12 ",
          "1.5",
          "1e2",
          "1d",
          ".5",
          "+1",
          "true",
          "N",
          "ß",
          "İi",
          "ΟΔΟΣ",
          "😀a😀",
          "😀",
          "ﬁ",
          "9223372036854775808");
  private static final List<String> TIMESTAMP_STRINGS =
      List.of(
          "2024",
          "2024-3",
          "2024-03-10",
          "2024-02-30",
          "2024-3-1 2",
          "2024-03-10 02:30",
          "2024-11-03T01:30:00",
          "2024-11-03 01:30:00.12",
          " 2024-01-01 00:00:00.1234567Z",
          "2024-06-01 12:00:00 +5:30",
          "2024-06-01 12:00:00 Europe/Paris",
          "2024-06-01 24:00:00",
          "10/3/2024 2:30",
          "mar 5 24 3 PM");
  private static final List<Instant> TIMES =
      Stream.of(
              "1970-01-01T00:00:00Z",
              "1969-12-31T23:59:58.5Z",
              "2024-03-09T07:30:00Z",
              "2024-03-10T06:59:59.999999Z",
              "2024-03-10T07:00:00Z",
              "2024-11-02T05:30:00Z",
              "2024-11-03T05:30:00Z",
              "2024-11-03T06:30:00Z",
              "2024-01-31T12:00:00.001Z",
              "2024-02-29T23:00:00Z",
              "2021-01-03T04:05:06Z",
              "2018-11-04T12:00:00Z",
              "1582-10-10T00:00:07Z",
              "0001-01-02T00:00:00Z",
              "9999-12-30T23:59:59Z")
          .map(Instant::parse)
          .toList();

  private static final List<Column> COLUMNS =
      List.of(
          new Column("a", LONG, LONGS),
          new Column("b", LONG, LONGS),
          new Column("small", LONG, SMALL),
          new Column("few", LONG, SMALL),
          new Column("x", DOUBLE, DOUBLES),
          new Column("y", DOUBLE, DOUBLES),
          createDecimalColumn("amount", 12, 2, "0 1 -1 0.05 2.5 -2.5 7 122.15 9999999999.99"),
          createDecimalColumn("rate", 6, 6, "0 0.5 -0.000001 0.333333 0.999999"),
          createDecimalColumn(
              "wide",
              38,
              18,
              "0 1 -7 0.000000000000000001 2.5 99999999999999999999.99999999999999"),
          new Column("s", STRING, STRINGS),
          new Column("t", STRING, STRINGS),
          new Column("written", STRING, TIMESTAMP_STRINGS),
          new Column(
              "pattern",
              STRING,
              List.of("", "%", "_", "_a_", "%a%a", "b%_a", "a\\_b", "%\\%", "a\\", "\\a")),
          new Column("p", BOOLEAN, List.of(true, false)),
          new Column("q", BOOLEAN, List.of(true, false)),
          new Column("ts", TIMESTAMP, TIMES),
          new Column("seen", TIMESTAMP, TIMES),
          new Column(
              "recent",
              new Type.ListOf(LONG),
              List.of(List.of(), List.of(1L), List.of(2L, 7L, 0L))),
          new Column(
              "counts",
              new Type.MapOf(STRING, LONG),
              List.of(Map.of(), Map.of("a", 2L, "7", 1L, "", 3L))));

  private record Column(String name, Type type, List<?> values) {
    Object pickValue(Random random) {
      return random.nextInt(10) == 0 ? null : values.get(random.nextInt(values.size()));
    }
  }

  private EdgeCaseRows() {}

  static List<Field> getFields() {
    return COLUMNS.stream().map(column -> new Field(column.name(), column.type())).toList();
  }

  static Object[] generateRow(Random random) {
    return COLUMNS.stream().map(column -> column.pickValue(random)).toArray();
  }

  private static Column createDecimalColumn(String name, int precision, int scale, String values) {
    return new Column(
        name,
        new Type.Decimal(precision, scale),
        Arrays.stream(values.split(" "))
            .map(text -> new BigDecimal(text).setScale(scale))
            .toList());
  }
}
