package dev.tandem.storage.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.Values;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.FieldReader;
import dev.tandem.formats.record.NameMatcher;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.io.Serializable;
import java.math.BigDecimal;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tombstones of the entities that were erased from a lake. They hold only salted hashes of the
 * values. Immutable.
 */
public record ErasureTombstones(List<Tombstone> tombstones) implements Serializable {
  /**
   * The tombstone of one entity. Times are in microseconds.
   *
   * @param hashes the hash of the entity's value in each of {@code columns}
   * @param maxEventTime its records up to this event time, inclusive, are dropped whenever they
   *     arrive
   * @param futureTimes the event times after {@code maxEventTime} that its erased records had,
   *     which are also dropped; null in format 1, where {@code maxEventTime} is the latest of those
   *     times
   */
  @StoredDocument(StoredFormat.ERASURE)
  public record Tombstone(
      @JsonProperty("salt") String salt,
      @JsonProperty("columns") List<String> columns,
      @JsonProperty("hashes") List<String> hashes,
      @JsonProperty("through") long maxEventTime,
      @JsonProperty("futureTimes") @Nullable List<TimeRange> futureTimes)
      implements Serializable {
    /**
     * Bounds a tombstone's size. Beyond it, the closest ranges are merged with the gaps between
     * them.
     */
    public static final int MAX_FUTURE_RANGES = 1_000;

    /**
     * Returns this tombstone for the event times up to {@code time} and those in {@code
     * laterTimes}.
     */
    public Tombstone limitTo(long time, List<TimeRange> laterTimes) {
      return new Tombstone(
          salt, columns, hashes, time, TimeRange.coalesce(laterTimes, MAX_FUTURE_RANGES));
    }

    /**
     * Returns whether this tombstone has format 1 and drops every event up to a time after {@code
     * now}.
     */
    public boolean coversAllUntilFuture(long now) {
      return futureTimes == null && maxEventTime > now;
    }

    private boolean covers(long eventTime) {
      return eventTime <= maxEventTime
          || (futureTimes != null
              && futureTimes.stream().anyMatch(range -> range.contains(eventTime)));
    }

    /** Combines this tombstone with a {@code later} one of the same entity. */
    private Tombstone merge(Tombstone later) {
      if (later.futureTimes == null) {
        return later.maxEventTime > maxEventTime ? later : this;
      }
      List<TimeRange> times = new ArrayList<>(later.futureTimes);
      times.addAll(futureTimes == null ? List.of(TimeRange.of(maxEventTime)) : futureTimes);
      return limitTo(
          futureTimes == null ? later.maxEventTime : Math.max(maxEventTime, later.maxEventTime),
          times);
    }
  }

  /**
   * Returns a new tombstone for all event times, and does not store it.
   *
   * @param entity the typed values that identify the entity, by column name
   */
  public Tombstone createTombstone(Map<String, Object> entity) {
    String salt = tombstones.isEmpty() ? UUID.randomUUID().toString() : tombstones.getFirst().salt;
    return new Tombstone(
        salt,
        List.copyOf(entity.keySet()),
        entity.values().stream().map(value -> hash(salt, toCanonicalText(value))).toList(),
        Micros.MAX,
        List.of());
  }

  /**
   * Returns whether {@code key} identifies an erased entity.
   *
   * @param key values by column name, as {@link #toCanonicalText} formats them
   */
  public boolean containsKey(Map<String, String> key) {
    return tombstones.stream()
        .anyMatch(tombstone ->
            key.keySet().containsAll(tombstone.columns)
                && tombstone.hashes.equals(
                    tombstone.columns.stream()
                        .map(column -> hash(tombstone.salt, requireNonNull(key.get(column))))
                        .toList()));
  }

  /** Returns a filter for the tombstones whose columns {@code source} declares. */
  public ErasureFilter createFilter(Source source) {
    List<String> declared = source.columns().fields().stream().map(Field::name).toList();
    Map<List<String>, Map<List<String>, Tombstone>> byColumns = new HashMap<>();
    tombstones.stream()
        .filter(tombstone -> declared.containsAll(tombstone.columns))
        .forEach(tombstone ->
            byColumns
                .computeIfAbsent(tombstone.columns, _ -> new HashMap<>())
                .merge(tombstone.hashes, tombstone, Tombstone::merge));
    return new ErasureFilter(
        new RecordDecoder(source),
        byColumns.entrySet().stream()
            .map(group -> {
              List<Integer> columnIndexes = group.getKey().stream().map(declared::indexOf).toList();
              return new ColumnGroup(
                  tombstones.getFirst().salt,
                  new NameMatcher(group.getKey()),
                  columnIndexes,
                  new FieldReader(
                      columnIndexes.stream().map(source.columns().fields()::get).toList(),
                      source.columns().zone()),
                  group.getValue());
            })
            .toList());
  }

  /** Detects a source's records that belong to erased entities. Not thread-safe. */
  public static final class ErasureFilter {
    private final RecordDecoder decoder;
    private final List<ColumnGroup> groups;

    private ErasureFilter(RecordDecoder decoder, List<ColumnGroup> groups) {
      this.decoder = decoder;
      this.groups = groups;
    }

    /** Returns whether no tombstone applies to the source, so that no record is erased. */
    public boolean isEmpty() {
      return groups.isEmpty();
    }

    /** Decodes the JSON {@code payload}, and returns whether it belongs to an erased entity. */
    public boolean isErased(byte @Nullable [] payload) {
      return !isEmpty() && isErased(payload, decoder.decode(payload));
    }

    /** As {@link #isErased(byte[])}, for a {@code payload} that is already decoded. */
    public boolean isErased(byte @Nullable [] payload, DecodeResult decodeResult) {
      return isErased(payload, decodeResult, null, List.of());
    }

    /**
     * Returns whether a record belongs to an erased entity.
     *
     * @param payload the record as JSON, or its original value if that cannot be converted
     * @param key its Kafka key, which is searched only if the record is malformed and its payload
     *     does not identify an entity; null for none
     * @param headers its header names and values. A header is searched like {@code key}, but only
     *     if its name matches that of an erased column.
     */
    public boolean isErased(
        byte @Nullable [] payload,
        DecodeResult decodeResult,
        byte @Nullable [] key,
        List<Map.Entry<String, byte[]>> headers) {
      return !isEmpty()
          && groups.stream().anyMatch(group -> group.isErased(payload, decodeResult, key, headers));
    }
  }

  /** The tombstones that have the same columns. */
  private record ColumnGroup(
      String salt,
      NameMatcher columnNames,
      List<Integer> columnIndexes,
      FieldReader reader,
      Map<List<String>, Tombstone> tombstonesByHashes) {
    boolean isErased(
        byte @Nullable [] payload,
        DecodeResult decodeResult,
        byte @Nullable [] key,
        List<Map.Entry<String, byte[]>> headers) {
      if (decodeResult instanceof DecodeResult.Parsed event) {
        Tombstone tombstone =
            tombstonesByHashes.get(
                hashValues(
                    columnIndexes.stream().<@Nullable Object>map(index -> event.row()[index])));
        return tombstone != null && tombstone.covers(event.time());
      }
      List<String> hashes = readHashes(payload);
      return hashes != null
          ? tombstonesByHashes.containsKey(hashes)
          : containsEntity(
              Stream.concat(
                  Stream.concat(Stream.ofNullable(payload), Stream.ofNullable(key)),
                  headers.stream()
                      .filter(header -> !columnNames.findCandidates(header.getKey()).isEmpty())
                      .map(Map.Entry::getValue)));
    }

    /** Returns the hashes of a malformed record's columns; null unless it has all of them. */
    private @Nullable List<String> readHashes(byte @Nullable [] payload) {
      if (payload == null) {
        return null;
      }
      try {
        List<String> hashes = hashValues(Arrays.stream(reader.read(payload, new BitSet())));
        return hashes.contains("") ? null : hashes;
      } catch (InvalidValueException _) {
        return null;
      }
    }

    private boolean containsEntity(Stream<byte[]> parts) {
      Set<String> erasedHashes =
          tombstonesByHashes.keySet().stream().flatMap(List::stream).collect(Collectors.toSet());
      Set<String> found =
          parts
              .flatMap(ValueCandidates::extract)
              .map(candidate -> hash(salt, candidate))
              .filter(erasedHashes::contains)
              .collect(Collectors.toSet());
      return tombstonesByHashes.keySet().stream().anyMatch(found::containsAll);
    }

    private List<String> hashValues(Stream<@Nullable Object> values) {
      return values.map(value -> value == null ? "" : hash(salt, toCanonicalText(value))).toList();
    }
  }

  /**
   * Returns the text that is hashed for {@code value}. Equal numbers of any type have the same
   * text, since sources may declare one column with different types.
   */
  public static String toCanonicalText(Object value) {
    return value instanceof Number
        ? new BigDecimal(value.toString()).stripTrailingZeros().toPlainString()
        : Values.format(value);
  }

  private static String hash(String salt, String value) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest((salt + value).getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
