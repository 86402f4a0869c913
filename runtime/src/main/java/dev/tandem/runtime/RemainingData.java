package dev.tandem.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.batch.erasure.ErasureResult;
import dev.tandem.batch.erasure.ResidualSearch;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.kafka.RangeReader;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.EntityPattern;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.io.Location;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Collects the locations that still hold an entity's values after an erasure. */
public final class RemainingData {
  /** A type of location. Its lower-case name is the field {@code kind} of the JSON output. */
  public enum Kind {
    TOPIC,
    BROKER_SEGMENTS,
    COLUMN,
    RECORD_KEY,
    RECORD_HEADER,
    MALFORMED_RECORD,
    IMPORTED_FILE,
    ALERTS,
    RUN_REPORT,
    LOG,
    NOT_SEARCHED
  }

  /**
   * One location.
   *
   * @param recordCount null if the location has no records, or their number is unknown
   * @param reason a clause that says why the values remain
   */
  public record Entry(Kind kind, String name, @Nullable Long recordCount, String reason) {
    /** Returns the lower-case name of {@code kind}. */
    public String getKindName() {
      return kind.name().toLowerCase(Locale.ROOT);
    }
  }

  private final Project project;
  private final EntityPattern pattern;
  private final List<Entry> entries = new ArrayList<>();

  RemainingData(Project project, EntityPattern pattern) {
    this.project = project;
    this.pattern = pattern;
  }

  void add(Kind kind, String name, @Nullable Long recordCount, String reason) {
    entries.add(new Entry(kind, name, recordCount, reason));
  }

  /** Adds what the erasure of the lake found, except the entity's records in topics. */
  void addResult(ErasureResult result) {
    result.residuals().forEach(this::addResidual);
    result
        .importedFiles()
        .forEach(file ->
            add(Kind.IMPORTED_FILE, file, null, "Tandem does not change the files it imports"));
    result
        .unreadableTopics()
        .forEach((topic, error) ->
            add(Kind.NOT_SEARCHED, "topic " + topic, null, "it cannot be read (" + error + ")"));
  }

  private void addResidual(ResidualSearch.Residual residual, long count) {
    String source = residual.source();
    String field = source + "." + residual.name();
    String reason =
        "the given columns do not select these records, so they stay in the lake and at their"
            + " origin";
    switch (residual.part()) {
      case COLUMN -> add(Kind.COLUMN, field, count, reason);
      case KEY -> add(Kind.RECORD_KEY, source, count, reason);
      case HEADER -> add(Kind.RECORD_HEADER, field, count, reason);
      case MALFORMED_VALUE -> add(Kind.MALFORMED_RECORD, source, count, reason);
      case UNSEARCHABLE_VALUE ->
          add(
              Kind.NOT_SEARCHED,
              "undecodable records of " + source,
              count,
              "without a schema only strings and large integers can be found in them; the erasure"
                  + " applies again when they are readmitted");
    }
  }

  /** Searches the alert topics, whose messages contain keys. */
  void searchAlerts(KafkaClientFactory kafka) {
    long sentCount = countMatchingRecords(kafka, project.getAlertsTopic());
    if (sentCount > 0) {
      add(
          Kind.ALERTS,
          project.getAlertsTopic(),
          sentCount,
          "sent alerts stay for the topic's retention, and with the webhook and other receivers");
    }
    long stateCount = countMatchingRecords(kafka, project.getAlertStateTopic());
    if (stateCount > 0) {
      add(
          Kind.ALERTS,
          project.getAlertStateTopic(),
          stateCount,
          "a running server deletes the key's alert state, and Kafka then compacts it away");
    }
  }

  /** Searches this machine's logs, and adds the run reports and what cannot be searched. */
  void searchFiles() {
    Location.of(project.stateDirectory().resolve("logs")).list().stream()
        .filter(file -> !file.isDirectory())
        .forEach(this::searchLog);
    Location runReports = project.lake().runReports().directory();
    if (runReports.exists()) {
      add(
          Kind.RUN_REPORT,
          runReports.toString(),
          null,
          "the histograms of the last 100 runs still count these records, without their text");
    }
    project.lake().listSourceNames().stream()
        .filter(name ->
            project.plan().sources().stream().noneMatch(source -> source.name().equals(name)))
        .forEach(name ->
            add(Kind.NOT_SEARCHED, "source " + name, null, "the definition no longer has it"));
    add(
        Kind.NOT_SEARCHED,
        "backups, training sets, delivered alerts, other environments, and other machines' logs",
        null,
        "they are outside this lake and state directory");
  }

  /** Returns the locations, sorted by kind and name. */
  List<Entry> listEntries() {
    return entries.stream()
        .sorted(Comparator.comparing(Entry::kind).thenComparing(Entry::name))
        .toList();
  }

  private long countMatchingRecords(KafkaClientFactory kafka, String topic) {
    long count = 0;
    try (TopicAdmin topics = kafka.createTopicAdmin();
        KafkaConsumer<byte[], byte[]> consumer = kafka.createConsumer()) {
      LogPosition start = topics.getLogStartOffsets(topic);
      LogPosition end = topics.getLastStableOffsets(topic);
      for (int partition = 0; partition < end.offsets().size(); partition++) {
        RangeReader records =
            new RangeReader(
                consumer,
                new TopicPartition(topic, partition),
                start.getOffset(partition),
                end.getOffset(partition));
        while (records.hasNext()) {
          byte[] value = records.next().value();
          count += value != null && pattern.findAll(List.of(new String(value, UTF_8))) ? 1 : 0;
        }
      }
    }
    return count;
  }

  private void searchLog(Location file) {
    try (BufferedReader reader =
        new BufferedReader(new InputStreamReader(file.openStream(), UTF_8))) {
      if (pattern.findAll(reader.lines().filter(pattern::findAny).toList())) {
        add(Kind.LOG, file.toString(), null, "log files are not rewritten");
      }
    } catch (NoSuchFileException _) {
      // Log rotation deleted it after the listing.
    } catch (IOException | UncheckedIOException e) {
      add(Kind.NOT_SEARCHED, file.toString(), null, "it cannot be read (" + e + ")");
    }
  }
}
