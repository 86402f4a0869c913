package dev.tandem.parity;

import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.lake.LakeSnapshot;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.parity.internal.naive.NaiveModel;
import dev.tandem.storage.Project;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The input of a parity check.
 *
 * @param records JSON payloads by source name, in the order in which they are sent
 * @param excludedCount how many records were excluded because the layers may differ on them by
 *     design
 */
public record RecordSample(Map<String, List<byte[]>> records, long excludedCount) {
  /**
   * Reads the latest records of each source of {@code project}.
   *
   * @param kafka also supplies the records that are not yet archived; null to read only the lake
   * @param maxRecordCount the maximum number of records of each source
   */
  public static RecordSample ofProject(
      SparkRuntime spark, Project project, @Nullable KafkaClientFactory kafka, int maxRecordCount) {
    Map<String, List<byte[]>> records = new LinkedHashMap<>();
    for (Source source : project.plan().sources()) {
      records.put(
          source.name(),
          LakeSnapshot.read(
              spark,
              project,
              kafka,
              snapshot -> snapshot.getRawTable(source).readLatestPayloads(maxRecordCount)));
    }
    return of(project.plan(), records);
  }

  /**
   * Reads the last records of {@code files}.
   *
   * @param files the paths by source name
   * @param maxRecordCount the maximum number of records of each source
   * @throws dev.tandem.features.error.TandemException if a file cannot be read
   */
  public static RecordSample ofFiles(
      SparkRuntime spark, Project project, Map<String, List<Path>> files, int maxRecordCount) {
    Map<String, List<byte[]>> records = new LinkedHashMap<>();
    files.forEach((source, paths) -> {
      Deque<byte[]> lastRecords = new ArrayDeque<>();
      for (Path path : paths) {
        try (InputFile input =
            InputFile.of(
                spark, project, path, FileReadSchema.of(project.plan().getSource(source)))) {
          input.forEach(record -> {
            lastRecords.add(record.json());
            if (lastRecords.size() > maxRecordCount) {
              lastRecords.remove();
            }
          });
        }
      }
      records.put(source, List.copyOf(lastRecords));
    });
    return of(project.plan(), records);
  }

  /** Generates about {@code count} records for each source. Equal seeds give equal records. */
  public static RecordSample generate(Plan plan, int count, long seed) {
    Random random = new Random(seed);
    Map<String, List<byte[]>> records = new LinkedHashMap<>();
    plan.sources()
        .forEach(source ->
            records.put(
                source.name(), new RecordGenerator(plan, source, random).generateRecords(count)));
    return of(plan, records);
  }

  /**
   * Returns a sample of {@code records}, without the conflicting records that the batch layer
   * discards. The speed layer counts the first record of an id until a batch run corrects that, so
   * the paths may differ on those.
   */
  public static RecordSample of(Plan plan, Map<String, List<byte[]>> records) {
    Map<String, List<byte[]>> included = new LinkedHashMap<>();
    long excludedCount = 0;
    for (Source source : plan.sources()) {
      List<byte[]> payloads = records.getOrDefault(source.name(), List.of());
      RecordDecoder decoder = new RecordDecoder(source);
      Set<ByteArrayKey> counted =
          NaiveModel.selectCountedEvents(source, payloads).stream()
              .map(event -> new ByteArrayKey(decoder.encodeRow(event)))
              .collect(Collectors.toSet());
      List<byte[]> includedPayloads =
          payloads.stream()
              .filter(payload ->
                  !(decoder.decode(payload) instanceof DecodeResult.Parsed event)
                      || event.rejection() != null
                      || counted.contains(new ByteArrayKey(decoder.encodeRow(event))))
              .toList();
      included.put(source.name(), includedPayloads);
      excludedCount += payloads.size() - includedPayloads.size();
    }
    return new RecordSample(included, excludedCount);
  }

  /** Returns the number of records of all sources. */
  public long size() {
    return records.values().stream().mapToLong(List::size).sum();
  }
}
