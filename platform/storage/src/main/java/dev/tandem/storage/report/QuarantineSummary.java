package dev.tandem.storage.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.codec.Json;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.io.Serializable;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A source's rejected records by reason, the most frequent first. */
@StoredDocument(StoredFormat.QUARANTINE_SUMMARY)
public record QuarantineSummary(@JsonProperty("reasons") List<Reason> reasons)
    implements Serializable {
  public static final QuarantineSummary EMPTY = new QuarantineSummary(List.of());

  private static final int MAX_REASONS = 200;
  private static final int MAX_CHARACTERS = 4_096;

  /** A quoted value that starts a reason or follows a column's name. A check's reason has none. */
  private static final Pattern QUOTED_VALUE =
      Pattern.compile("^([^']*: )?'.*' (?=is |does |has |lies )", Pattern.DOTALL);

  /**
   * The records that were rejected for one reason.
   *
   * @param reason the reason without the values that differ between records
   * @param latest samples of the records, newest first
   */
  public record Reason(
      @JsonProperty("reason") String reason,
      @JsonProperty("records") long recordCount,
      @JsonProperty("latest") List<RejectedRecord> latest)
      implements Serializable {}

  /**
   * One rejected record.
   *
   * @param ingestBatch the number of its ingest batch
   * @param origin its position in a file or topic
   * @param text its payload, truncated to 4,096 characters
   */
  public record RejectedRecord(
      @JsonProperty("load") long ingestBatch,
      @JsonProperty("origin") String origin,
      @JsonProperty("reason") String reason,
      @JsonProperty("text") String text)
      implements Serializable {}

  /** Counts rejected records by reason, and retains the latest of each. Not thread-safe. */
  public static final class Builder {
    private static final Comparator<RejectedRecord> OLDEST_FIRST =
        Comparator.comparingLong(RejectedRecord::ingestBatch)
            .thenComparingInt(record -> record.origin().length())
            .thenComparing(RejectedRecord::origin);

    private final int maxSampleCount;
    private final Map<String, Long> counts = new HashMap<>();
    private final Map<String, TreeSet<RejectedRecord>> latest = new HashMap<>();

    /** Creates a builder that retains {@code maxSampleCount} records for each reason. */
    public Builder(int maxSampleCount) {
      this.maxSampleCount = maxSampleCount;
    }

    /** Adds one record; see {@link RejectedRecord}. {@code payload} is null if it has no value. */
    public void add(long ingestBatch, String origin, String reason, byte @Nullable [] payload) {
      String text = payload == null ? "" : formatPayload(payload);
      add(
          new Reason(
              normalizeReason(reason),
              1,
              List.of(
                  new RejectedRecord(
                      ingestBatch,
                      origin,
                      reason,
                      text.length() > MAX_CHARACTERS
                          ? text.substring(0, MAX_CHARACTERS) + "..."
                          : text))));
    }

    /** Adds the count and the samples of a reason in another summary. */
    public void add(Reason reason) {
      String kind =
          counts.size() < MAX_REASONS || counts.containsKey(reason.reason())
              ? reason.reason()
              : "other reasons";
      counts.merge(kind, reason.recordCount(), Long::sum);
      TreeSet<RejectedRecord> samples =
          latest.computeIfAbsent(kind, _ -> new TreeSet<>(OLDEST_FIRST));
      samples.addAll(reason.latest());
      while (samples.size() > maxSampleCount) {
        samples.removeFirst();
      }
    }

    public QuarantineSummary build() {
      return new QuarantineSummary(
          counts.entrySet().stream()
              .map(kind ->
                  new Reason(
                      kind.getKey(),
                      kind.getValue(),
                      List.copyOf(requireNonNull(latest.get(kind.getKey())).reversed())))
              .sorted(
                  Comparator.comparingLong(Reason::recordCount)
                      .reversed()
                      .thenComparing(Reason::reason))
              .toList());
    }
  }

  /** Returns the summary as JSON objects, for the CLI and the HTTP API. */
  public List<Map<String, @Nullable Object>> toJsonObjects() {
    return reasons.stream()
        .map(reason ->
            Json.createObject(
                "reason",
                reason.reason(),
                "records",
                reason.recordCount(),
                "latest",
                reason.latest().stream()
                    .map(record ->
                        Json.createObject(
                            "origin",
                            record.origin(),
                            "reason",
                            record.reason(),
                            "text",
                            record.text()))
                    .toList()))
        .toList();
  }

  /**
   * Returns a rejected record as text. A binary one, which starts with a schema registry's zero
   * byte, is given as a line of its printable characters and a line of Base64.
   */
  public static String formatPayload(byte[] payload) {
    String text = new String(payload, UTF_8);
    return payload.length == 0 || payload[0] != 0
        ? text
        : text.replaceAll("[\\p{Cc}\uFFFD]", " ")
            + "\n"
            + Base64.getEncoder().encodeToString(payload);
  }

  /** Returns {@code reason} without the parts that differ between records. */
  private static String normalizeReason(String reason) {
    return QUOTED_VALUE
        .matcher(reason.replaceFirst("(?s)^(it is not valid JSON):.*", "$1"))
        .replaceFirst("$1the value ");
  }
}
