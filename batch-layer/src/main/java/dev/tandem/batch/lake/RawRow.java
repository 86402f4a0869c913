package dev.tandem.batch.lake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.TableReader;
import dev.tandem.batch.internal.table.TableWriter;
import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Micros;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.formats.record.SourceRecord;
import dev.tandem.kafka.EventProducer;
import dev.tandem.storage.catalog.ErasureTombstones;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.jspecify.annotations.Nullable;

/**
 * One row of a raw table.
 *
 * @param ingestBatch the number of its ingest batch
 * @param origin the topic, or the path of the imported file
 * @param partition -1 for an import, whose {@code offset} is the line number
 * @param arrival in microseconds; null for a historical record, which arrives at its event time
 * @param payload the record as JSON; null if it has no value, or if {@code undecoded} has it
 * @param key the Kafka record's key; null if it has none, for an import, and in ingest-batch format
 *     1
 * @param headers in the encoding of {@link KafkaHeaders}; null in the same cases as {@code key}
 * @param timestamp the Kafka record's, in microseconds; null in the same cases as {@code key}
 * @param undecoded null unless the value could not be converted to JSON
 */
@SuppressWarnings("ArrayRecordComponent") // equals() is never called.
public record RawRow(
    long ingestBatch,
    String origin,
    int partition,
    long offset,
    @Nullable Long arrival,
    byte @Nullable [] payload,
    byte @Nullable [] key,
    byte @Nullable [] headers,
    @Nullable Long timestamp,
    @Nullable UndecodedValue undecoded)
    implements Serializable {
  public static final StructType SCHEMA =
      new StructType()
          .add("load", LongType.LONG)
          .add("origin", StringType.STRING)
          .add("partition", IntegerType.INTEGER)
          .add("offset", LongType.LONG)
          .add("arrival", LongType.LONG)
          .add("payload", BinaryType.BINARY)
          .add("key", BinaryType.BINARY)
          .add("headers", StringType.STRING)
          .add("timestamp", LongType.LONG)
          .add("value", BinaryType.BINARY)
          .add("error", StringType.STRING);

  /** The {@code partition} of an imported row. */
  public static final int IMPORTED = -1;

  /**
   * Raise this when {@link #decode} returns other events for the same records and definition. Each
   * event table is then rebuilt once, and each erasure applied again. Format 1 reads as 0.
   */
  static final int DECODER_VERSION = 1;

  /** Creates a row with no Kafka key, headers or timestamp. */
  public RawRow(
      long ingestBatch,
      String origin,
      int partition,
      long offset,
      @Nullable Long arrival,
      byte @Nullable [] payload) {
    this(ingestBatch, origin, partition, offset, arrival, payload, null, null, null, null);
  }

  /**
   * Creates the row of a Kafka record.
   *
   * @param reader converts the record to JSON; if it cannot, the row keeps the undecoded value
   */
  public static RawRow fromKafka(
      long ingestBatch, ConsumerRecord<byte[], byte[]> record, RecordFormat.Reader reader) {
    long maxMillis = Micros.MAX / Micros.MILLISECOND;
    return new RawRow(
            ingestBatch,
            record.topic(),
            record.partition(),
            record.offset(),
            EventProducer.getArrivalTime(record),
            record.value(),
            record.key(),
            KafkaHeaders.encode(record.headers()),
            record.timestamp() < 0
                ? null
                : Math.min(record.timestamp(), maxMillis) * Micros.MILLISECOND,
            null)
        .convertValue(ingestBatch, reader);
  }

  /** Returns a test for whether a row of {@code source} belongs to an erased entity. */
  static Predicate<RawRow> createErasureFilter(Source source, ErasureTombstones erasures) {
    ErasureTombstones.ErasureFilter erasureFilter = erasures.createFilter(source);
    RecordDecoder decoder = new RecordDecoder(source);
    return row -> !erasureFilter.isEmpty() && row.isErasedBy(erasureFilter, row.decode(decoder));
  }

  /** Returns this row as part of {@code newBatch}, with its value converted by {@code reader}. */
  RawRow convertValue(long newBatch, RecordFormat.Reader reader) {
    byte[] value = getValue();
    byte[] json = null;
    UndecodedValue failure = null;
    try {
      json =
          reader.toJson(new SourceRecord(key, value, name -> KafkaHeaders.findLast(headers, name)));
    } catch (InvalidValueException e) {
      failure = new UndecodedValue(requireNonNull(value), e.getReason());
    }
    return new RawRow(
        newBatch, origin, partition, offset, arrival, json, key, headers, timestamp, failure);
  }

  /** Reads the rows of the ingest batches after {@code afterBatch}. */
  public static PartitionedInput<RawRow> readAfter(List<DataFile> files, long afterBatch) {
    return TableReader.readFiltered(
            files,
            afterBatch,
            FilterApi.gt(TableReader.INGEST_BATCH, afterBatch),
            SCHEMA.fieldNames().toArray(String[]::new))
        .transform(() ->
            (table, out) -> {
              RawRow row = readRow(table);
              if (row.ingestBatch > afterBatch) {
                out.accept(row);
              }
            });
  }

  /** Reads every row of {@code file}. Call it in a task. */
  static Iterator<RawRow> readFile(DataFile file) {
    return ((PartitionOperator<TableReader, RawRow>) (table, out) -> out.accept(readRow(table)))
        .applyTo(TableReader.readAll(List.of(file), SCHEMA.fieldNames()));
  }

  private static RawRow readRow(TableReader table) {
    long arrival = table.readLong(4, Long.MIN_VALUE);
    long timestamp = table.readLong(8, Long.MIN_VALUE);
    int partition = table.readInt(2, IMPORTED);
    byte[] payload = table.readBytes(5);
    byte[] value = table.readBytes(9);
    byte[] error = table.readBytes(10);
    UndecodedValue undecoded = null;
    if (value != null && error != null) {
      undecoded = new UndecodedValue(value, new String(error, UTF_8));
    } else if (payload != null && partition != IMPORTED) {
      undecoded = UndecodedValue.readVersion1(payload);
    }
    return new RawRow(
        table.readLong(0, 0),
        new String(requireNonNull(table.readBytes(1)), UTF_8),
        partition,
        table.readLong(3, 0),
        arrival == Long.MIN_VALUE ? null : arrival,
        undecoded == null ? payload : null,
        table.readBytes(6),
        table.readBytes(7),
        timestamp == Long.MIN_VALUE ? null : timestamp,
        undecoded);
  }

  public void write(TableWriter out) {
    out.write(
        ingestBatch,
        origin,
        isImported() ? null : partition,
        offset,
        arrival,
        payload,
        key,
        headers,
        timestamp,
        undecoded == null ? null : undecoded.bytes(),
        undecoded == null ? null : undecoded.error());
  }

  /** Returns the payload, or the original value if it is undecoded; null if there is no value. */
  public byte @Nullable [] getValue() {
    return undecoded == null ? payload : undecoded.bytes();
  }

  /** Decodes and validates the record. */
  DecodeResult decode(RecordDecoder decoder) {
    return undecoded == null
        ? decoder.decode(payload)
        : new DecodeResult.Malformed(undecoded.error());
  }

  /**
   * Returns whether the record belongs to an erased entity, given the result of {@link #decode}.
   */
  boolean isErasedBy(ErasureTombstones.ErasureFilter erasureFilter, DecodeResult decodeResult) {
    List<Map.Entry<String, byte[]>> headerValues = new ArrayList<>();
    if (decodeResult instanceof DecodeResult.Malformed) {
      for (KafkaHeaders.Entry header : KafkaHeaders.decode(headers)) {
        if (header.value() != null) {
          headerValues.add(Map.entry(header.key(), header.value()));
        }
      }
    }
    return erasureFilter.isErased(getValue(), decodeResult, key, headerValues);
  }

  public boolean isImported() {
    return partition == IMPORTED;
  }

  /** Returns the file and line, or the topic, partition and offset, for messages. */
  public String describeOrigin() {
    return origin + (isImported() ? ":" : ", partition " + partition + ", offset ") + offset;
  }
}
