package dev.tandem.kafka.avro;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * One of Avro's logical types for a point in time: a count of {@code unit} since 1970.
 *
 * @param local whether it counts local time, which is interpreted in the source's time zone
 */
record AvroTime(ChronoUnit unit, boolean local) {
  private static final Map<String, AvroTime> BY_NAME =
      Map.of(
          "date",
          new AvroTime(ChronoUnit.DAYS, true),
          "timestamp-millis",
          new AvroTime(ChronoUnit.MILLIS, false),
          "timestamp-micros",
          new AvroTime(ChronoUnit.MICROS, false),
          "timestamp-nanos",
          new AvroTime(ChronoUnit.NANOS, false),
          "local-timestamp-millis",
          new AvroTime(ChronoUnit.MILLIS, true),
          "local-timestamp-micros",
          new AvroTime(ChronoUnit.MICROS, true),
          "local-timestamp-nanos",
          new AvroTime(ChronoUnit.NANOS, true));

  static @Nullable AvroTime of(Schema schema) {
    return schema.getLogicalType() == null ? null : BY_NAME.get(schema.getLogicalType().getName());
  }

  Instant toInstant(long count, ZoneId zone) {
    return LocalDate.EPOCH
        .atStartOfDay()
        .plus(count, unit)
        .atZone(local ? zone : ZoneOffset.UTC)
        .toInstant();
  }

  long toUnitCount(Instant time, ZoneId zone) {
    return unit.between(
        LocalDate.EPOCH.atStartOfDay(),
        LocalDateTime.ofInstant(time, local ? zone : ZoneOffset.UTC));
  }
}
