package dev.tandem.batch.lake;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.batch.internal.table.DataFile;
import dev.tandem.batch.internal.table.TableReader;
import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.SerializablePlan;
import dev.tandem.batch.internal.task.Shuffle;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.DecodeResult;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.storage.io.Location;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.LongAccumulator;
import org.apache.spark.util.sketch.BloomFilter;
import org.jspecify.annotations.Nullable;

/**
 * Decodes, validates and deduplicates raw records into rows of the {@link EventTable}. <b>This is
 * where the batch layer deduplicates events</b>, in {@link Deduplicator}. A source with no {@code
 * id} is not deduplicated, and needs no shuffle.
 *
 * <p>New events are shuffled by id, together with the table's existing events that may have the
 * same id. Within one id the {@link ShuffleRecord}s are sorted by arrival time, then content
 * digest, then payload, which starts with the ingest batch number. The first is counted. Each later
 * one is a <em>duplicate</em> if its digest is the same, and otherwise a <em>conflicting
 * record</em>.
 */
final class DecodeAndDeduplicateJob implements Serializable {

  /** A new record sorts before a counted event with the same id, so the table must be rebuilt. */
  static final class DisplacedException extends RuntimeException {}

  private static final double FALSE_POSITIVE_RATE = 0.001;

  // The kinds of shuffle record.
  private static final int EVENT = 0;
  private static final int EXISTING_EVENT = 1;
  private static final int QUARANTINED = 2;

  private final SerializablePlan plan;
  private final String sourceName;
  private final LongAccumulator counted;
  private final LongAccumulator quarantined;
  private final LongAccumulator warned;
  private final LongAccumulator duplicates;
  private final LongAccumulator conflicting;
  private final LongAccumulator malformedImports;

  DecodeAndDeduplicateJob(SparkContext context, Plan plan, Source source) {
    this.plan = SerializablePlan.of(plan);
    this.sourceName = source.name();
    this.counted = context.longAccumulator();
    this.quarantined = context.longAccumulator();
    this.warned = context.longAccumulator();
    this.duplicates = context.longAccumulator();
    this.conflicting = context.longAccumulator();
    this.malformedImports = context.longAccumulator();
  }

  /**
   * Runs the job, and returns the files to add to the table.
   *
   * @param recordCount an estimate of the number of rows in {@code raw}, which sizes a Bloom filter
   * @param existingFiles the files that the table already has
   * @param ingestBatch the last ingest batch in {@code raw}
   */
  List<DataFile> run(
      JavaSparkContext spark,
      PartitionedInput<RawRow> raw,
      long recordCount,
      List<DataFile> existingFiles,
      Location directory,
      long ingestBatch) {
    PartitionOperator.Factory<ShuffleRecord, DataFile> writer =
        () ->
            new Deduplicator(
                PartitionedInput.closeOnTaskCompletion(
                    new EventTableWriter(directory, ingestBatch)));
    PartitionedInput<ShuffleRecord> decoded = decodeRows(raw, true).scaleSizeEstimate(2);
    if (plan.getPlan().getSource(sourceName).id().isEmpty()) {
      return decoded.transform(writer).toRdd(spark).collect();
    }
    return Shuffle.shuffleByKey(
            spark,
            existingFiles.isEmpty() || raw.tasks().isEmpty()
                ? decoded
                : PartitionedInput.union(
                    List.of(
                        decoded, readCandidateDuplicates(spark, raw, recordCount, existingFiles))),
            writer)
        .collect();
  }

  /**
   * Prevents an edit of the definition from quarantining history that an import had accepted.
   *
   * @param importedCount the number of imported records
   * @throws TandemException if more of them are malformed than {@code max_malformed} allows
   */
  void requireValidImports(long importedCount) {
    Optional<String> excess =
        ValidationSummary.checkMalformedRatio(
            plan.getPlan().getSource(sourceName), malformedImports.sum(), importedCount);
    if (excess.isPresent()) {
      throw new TandemException(
          ErrorCode.INVALID_DATA,
          "The history of "
              + sourceName
              + " does not fit the definition: "
              + excess.get()
              + ". Fix the column types; 'tandem import --replace' on a file shows the lines.");
    }
  }

  EventCounts getCounts() {
    return new EventCounts(
        counted.sum(), quarantined.sum(), warned.sum(), duplicates.sum(), conflicting.sum());
  }

  /**
   * Reads the counted events whose id may equal that of a new record, according to a Bloom filter.
   * Other counted events are not shuffled.
   */
  private PartitionedInput<ShuffleRecord> readCandidateDuplicates(
      JavaSparkContext spark,
      PartitionedInput<RawRow> raw,
      long recordCount,
      List<DataFile> existingFiles) {
    Broadcast<BloomFilter> ids =
        spark.broadcast(
            decodeRows(raw, false)
                .toRdd(spark)
                .mapPartitions(decoded -> {
                  BloomFilter filter =
                      BloomFilter.create(Math.max(1, recordCount), FALSE_POSITIVE_RATE);
                  decoded.forEachRemaining(
                      shuffleRecord -> filter.putLong(hashId(shuffleRecord.key())));
                  return List.of(filter).iterator();
                })
                .treeReduce(BloomFilter::mergeInPlace));
    return TableReader.readFiltered(
            existingFiles,
            0,
            FilterApi.gt(EventTable.INGEST_BATCH, 0L),
            "id",
            "load",
            "arrival",
            "digest")
        .<ShuffleRecord>transform(() -> {
          BloomFilter filter = ids.value();
          return (table, out) -> {
            byte[] id = table.readBytes(0);
            long ingestBatch = table.readLong(1, 0);
            long arrival = table.readLong(2, 0);
            long digest = table.readLong(3, 0);
            if (id != null && filter.mightContainLong(hashId(id))) {
              out.accept(
                  new ShuffleRecord(
                      id, arrival, digest, beginPayload(ingestBatch, EXISTING_EVENT).takeBytes()));
            }
          };
        })
        .scaleSizeEstimate(0);
  }

  private static long hashId(byte[] id) {
    return Hashing.komihash5_0().hashBytesToLong(id);
  }

  private PartitionedInput<ShuffleRecord> decodeRows(
      PartitionedInput<RawRow> raw, boolean updatesCounters) {
    return raw.transform(() -> {
      RecordDecoder decoder = new RecordDecoder(plan.getPlan().getSource(sourceName));
      return (record, out) -> {
        DecodeResult decodeResult = record.decode(decoder);
        if (updatesCounters
            && record.isImported()
            && decodeResult instanceof DecodeResult.Malformed) {
          malformedImports.add(1);
        }
        out.accept(toShuffleRecord(decoder, record, decodeResult, updatesCounters));
      };
    });
  }

  private ShuffleRecord toShuffleRecord(
      RecordDecoder decoder, RawRow record, DecodeResult decodeResult, boolean updatesCounters) {
    if (decodeResult instanceof DecodeResult.Parsed event && event.rejection() == null) {
      if (updatesCounters && !event.failedChecks().isEmpty()) {
        warned.add(1);
      }
      Long arrival = event.arrival() != null ? event.arrival() : record.arrival();
      byte[] id = decoder.encodeId(event);
      return new ShuffleRecord(
          id == null ? ShuffleRecord.EMPTY_BYTES : id,
          arrival == null ? event.time() : arrival,
          decoder.hashContent(event),
          beginPayload(record.ingestBatch(), EVENT)
              .writeFixedLong(event.time())
              .writeRaw(decoder.encodeRow(event))
              .takeBytes());
    }
    byte[] bytes = record.getValue();
    return new ShuffleRecord(
        ShuffleRecord.EMPTY_BYTES,
        record.offset(),
        record.partition(),
        beginPayload(record.ingestBatch(), QUARANTINED)
            .writeString(requireNonNull(decodeResult.rejection()))
            .writeString(record.describeOrigin())
            .writeBoolean(bytes != null)
            .writeRaw(bytes == null ? ShuffleRecord.EMPTY_BYTES : bytes)
            .takeBytes());
  }

  private static ByteWriter beginPayload(long ingestBatch, int kind) {
    return new ByteWriter().writeFixedLong(ingestBatch).writeByte(kind);
  }

  /** Counts the first record of each id, and drops the others. Its input is sorted by id. */
  private final class Deduplicator implements PartitionOperator<ShuffleRecord, DataFile> {
    private final EventTableWriter tableWriter;
    private ShuffleRecord winner =
        new ShuffleRecord(ShuffleRecord.EMPTY_BYTES, 0, 0, ShuffleRecord.EMPTY_BYTES);
    private long winnerBatch;
    private byte @Nullable [] winnerBody;

    Deduplicator(EventTableWriter tableWriter) {
      this.tableWriter = tableWriter;
    }

    @Override
    public void accept(ShuffleRecord shuffleRecord, Consumer<DataFile> out) {
      ByteReader in = new ByteReader(shuffleRecord.payload());
      long ingestBatch = in.readFixedLong();
      int kind = in.readByte();
      if (kind == QUARANTINED) {
        quarantined.add(1);
        tableWriter.writeQuarantined(
            ingestBatch,
            in.readString(),
            in.readString(),
            in.readBoolean() ? in.readRemaining() : null);
        return;
      }
      long time = kind == EVENT ? in.readFixedLong() : 0;
      byte[] body = kind == EVENT ? in.readRemaining() : null;
      if (shuffleRecord.key().length > 0 && Arrays.equals(shuffleRecord.key(), winner.key())) {
        if (body == null) {
          throw new DisplacedException();
        }
        recordDuplicate(ingestBatch, body, shuffleRecord.detail() != winner.detail());
        return;
      }
      winner = shuffleRecord;
      winnerBatch = ingestBatch;
      winnerBody = body;
      if (body != null) {
        counted.add(1);
        tableWriter.writeEvent(
            ingestBatch,
            time,
            shuffleRecord.order(),
            shuffleRecord.key(),
            shuffleRecord.detail(),
            body);
      }
    }

    @Override
    public void finish(Consumer<DataFile> out) {
      tableWriter.finish().forEach(out);
    }

    /**
     * Records a duplicate or conflicting record. The speed layer may have counted either record of
     * the pair, so the keys of both may need a correction.
     */
    private void recordDuplicate(long ingestBatch, byte[] body, boolean isConflict) {
      (isConflict ? conflicting : duplicates).add(1);
      long laterBatch = Math.max(winnerBatch, ingestBatch);
      long earlierBatch = Math.min(winnerBatch, ingestBatch);
      if (isConflict) {
        tableWriter.writeDuplicate(laterBatch, winnerBody, earlierBatch, true);
      }
      if (isConflict || laterBatch > earlierBatch) {
        tableWriter.writeDuplicate(laterBatch, body, earlierBatch, isConflict);
      }
    }
  }
}
