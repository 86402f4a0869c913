package dev.tandem.serving.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.EventProducer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Handles {@code POST /v1/sources/NAME/events}, which sends JSON Lines to a source's topic. */
record IngestHandler(Plan plan, EventProducer producer) {
  private static final int MAX_REPORTED_REJECTS = 100;
  private static final int MAX_RECORDS = 200_000;

  /**
   * The records that Kafka has acknowledged.
   *
   * @param endOffsets for each partition written, the offset after the last record
   * @param summary the reply's counts and rejected lines
   */
  record Receipt(Source source, Map<Integer, Long> endOffsets, Map<String, Object> summary) {}

  /**
   * Sends each line of {@code body}, and waits for Kafka's acknowledgement. Invalid lines are sent
   * too, so that they are quarantined, and the receipt lists them.
   */
  Receipt sendEvents(String sourceName, byte[] body) {
    Source source;
    try {
      source = plan.getSource(sourceName);
    } catch (UsageException e) {
      throw new HttpException(404, String.valueOf(e.getMessage()));
    }
    RecordDecoder decoder = new RecordDecoder(source);
    RecordFormat format = producer.getClientFactory().getRecordFormat(source);
    RecordFormat.Writer writer;
    try {
      writer = format.createWriter();
    } catch (TandemException e) {
      throw new HttpException(503, e.getMessage() + " Nothing was sent.");
    }
    List<byte[]> records = new ArrayList<>();
    List<Map<String, Object>> rejects = new ArrayList<>();
    int quarantinedCount = 0;
    int lineNumber = 0;
    // Latin-1 maps bytes to characters one to one, so each line reaches Kafka as it was sent.
    for (String line : (Iterable<String>) new String(body, ISO_8859_1).lines()::iterator) {
      lineNumber++;
      if (line.length() > RecordDecoder.MAX_BYTES) {
        throw new HttpException(
            413,
            "Line "
                + lineNumber
                + " is larger than 1 MiB, the limit for a record. Nothing was sent.");
      }
      if (!line.isBlank()) {
        if (records.size() == MAX_RECORDS) {
          throw new HttpException(
              413, "A call takes " + MAX_RECORDS + " records at most. Nothing was sent.");
        }
        byte[] json = line.getBytes(ISO_8859_1);
        try {
          records.add(writer.fromJson(json));
        } catch (InvalidValueException e) {
          throw new HttpException(
              422,
              "Line "
                  + lineNumber
                  + " cannot be written as "
                  + format.getDisplayName()
                  + ": "
                  + e.getReason()
                  + ". Nothing was sent.");
        }
        checkSize(source, lineNumber, records.getLast());
        String rejection = decoder.decode(json).rejection();
        if (rejection != null && ++quarantinedCount <= MAX_REPORTED_REJECTS) {
          rejects.add(new TreeMap<>(Map.of("line", lineNumber, "reason", rejection)));
        }
      }
    }
    Map<Integer, Long> endOffsets;
    try {
      EventProducer.Delivery delivery = producer.startDelivery(source, false);
      records.forEach(delivery::send);
      endOffsets = delivery.finish();
    } catch (TandemException e) {
      throw new HttpException(
          503,
          e.getMessage()
              + " Some records may have arrived; those with an id can be sent again safely.");
    }
    Map<String, Object> reply = new LinkedHashMap<>();
    reply.put("received", records.size());
    reply.put("quarantined", quarantinedCount);
    reply.put("rejects", rejects);
    return new Receipt(source, endOffsets, reply);
  }

  /** Rejects the request if the source's topic would refuse {@code payload}. */
  private void checkSize(Source source, int lineNumber, byte[] payload) {
    Optional<String> violation;
    try {
      violation = producer.getPayloadLimits().findViolation(source.topic(), payload);
    } catch (TandemException e) {
      throw new HttpException(503, e.getMessage() + " Nothing was sent.");
    }
    if (violation.isPresent()) {
      throw new HttpException(
          413, "Line " + lineNumber + " " + violation.get() + ". Nothing was sent.");
    }
  }
}
