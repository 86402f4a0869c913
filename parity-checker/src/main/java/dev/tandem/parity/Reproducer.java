package dev.tandem.parity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stored test case of a divergence, which {@code tandem parity --repeat} runs again.
 *
 * @param plan the fingerprint of the plan
 * @param path the path that diverged
 * @param asOfTimes the as-of time of each batch run, in microseconds
 * @param row the request columns of the query row, encoded and in hexadecimal
 * @param records the records, in the order in which they are sent
 */
@StoredDocument(StoredFormat.PARITY_EXAMPLE)
public record Reproducer(
    @JsonProperty("plan") String plan,
    @JsonProperty("route") ExecutionPath path,
    @JsonProperty("asOfs") List<Long> asOfTimes,
    @JsonProperty("row") String row,
    @JsonProperty("records") List<SentRecord> records) {
  /** A record as JSON text, and how many batch runs precede it. */
  public record SentRecord(
      @JsonProperty("source") String source,
      @JsonProperty("batchesBefore") int batchesBefore,
      @JsonProperty("record") String record) {}

  static Reproducer of(Plan plan, ParityTestCase testCase) {
    byte[] row =
        ValueCodec.writeRow(
            ParityTestCase.createQuery(plan).getRequestTypes(), testCase.rows().getFirst());
    List<SentRecord> records =
        testCase.records().stream()
            .map(item ->
                new SentRecord(item.source(), item.part(), new String(item.payload(), UTF_8)))
            .toList();
    return new Reproducer(
        plan.computeFingerprint(),
        testCase.paths().iterator().next(),
        testCase.asOfTimes(),
        HexFormat.of().formatHex(row),
        records);
  }

  ParityTestCase toTestCase(Plan currentPlan) {
    if (!currentPlan.computeFingerprint().equals(plan)) {
      throw new UsageException(
          "This example was saved with another definition. Restore that definition, or run 'tandem"
              + " parity' again.");
    }
    return new ParityTestCase(
        records.stream()
            .map(sent ->
                new ParityTestCase.TestRecord(
                    sent.source(), sent.batchesBefore(), sent.record().getBytes(UTF_8)))
            .toList(),
        asOfTimes,
        List.<@Nullable Object[]>of(
            ValueCodec.readRow(
                ParityTestCase.createQuery(currentPlan).getRequestTypes(),
                HexFormat.of().parseHex(row))),
        Set.of(path));
  }
}
