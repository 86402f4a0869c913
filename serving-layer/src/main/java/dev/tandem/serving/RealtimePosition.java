package dev.tandem.serving;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.LogPosition;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.document.StoredFormat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The progress of a real-time view. It is stored atomically with each flush, so a replay after a
 * restart is idempotent.
 *
 * @param speedOffsets the next offsets to read from the speed topic
 * @param endOffsets for each partition path, the source offset before which all records are applied
 * @param lostRanges by source index, the offsets that Kafka deleted before either layer read them
 * @param nextPageId the next unused page id
 */
record RealtimePosition(
    LogPosition speedOffsets,
    Map<PartitionPath, Long> endOffsets,
    Map<Integer, String> lostRanges,
    long nextPageId) {
  RealtimePosition(LogPosition speedOffsets) {
    this(speedOffsets, Map.of(), Map.of(), PageCodec.ROOT + 1);
  }

  /** The events of one source partition that pass through one partition of the speed topic. */
  record PartitionPath(int sourceIndex, int partition, int speedPartition) {}

  /** Returns the offset before which every record of a source partition is applied. */
  long getMinEndOffset(int sourceIndex, int partition) {
    return streamEndOffsets(sourceIndex, partition).min().orElse(0);
  }

  /** Returns the offset at or after which no record of a source partition is applied. */
  long getMaxEndOffset(int sourceIndex, int partition) {
    return streamEndOffsets(sourceIndex, partition).max().orElse(0);
  }

  /** Returns, for each speed partition, its end offset in each partition of {@code sourceIndex}. */
  List<Map<Integer, Long>> getEndOffsetsBySpeedPartition(int sourceIndex) {
    List<Map<Integer, Long>> bySpeedPartition =
        Stream.<Map<Integer, Long>>generate(TreeMap::new)
            .limit(speedOffsets.offsets().size())
            .toList();
    endOffsets.forEach((path, offset) -> {
      if (path.sourceIndex() == sourceIndex) {
        bySpeedPartition.get(path.speedPartition()).put(path.partition(), offset);
      }
    });
    return bySpeedPartition;
  }

  private LongStream streamEndOffsets(int sourceIndex, int partition) {
    return IntStream.range(0, speedOffsets.offsets().size())
        .mapToLong(speedPartition ->
            endOffsets.getOrDefault(new PartitionPath(sourceIndex, partition, speedPartition), 0L));
  }

  /** Formats the offsets from {@code startOffset} to the exclusive {@code endOffset}. */
  static String formatOffsetRange(int partition, long startOffset, long endOffset) {
    return "offsets " + startOffset + " to " + (endOffset - 1) + " of partition " + partition;
  }

  RealtimePosition withNextPageId(long pageId) {
    return new RealtimePosition(speedOffsets, endOffsets, lostRanges, pageId);
  }

  boolean hasReached(LogPosition other) {
    return IntStream.range(0, other.offsets().size())
        .allMatch(speedPartition ->
            speedOffsets.getOffset(speedPartition) >= other.getOffset(speedPartition));
  }

  KeyValueFile.Entry encode() {
    ByteWriter out =
        new ByteWriter()
            .writeByte(StoredFormat.SERVER_STORE.getVersion())
            .writeLong(nextPageId)
            .writeString(speedOffsets.topicId())
            .writeLong(speedOffsets.offsets().size());
    speedOffsets.offsets().forEach(out::writeLong);
    out.writeLong(lostRanges.size());
    lostRanges.forEach((sourceIndex, range) -> out.writeLong(sourceIndex).writeString(range));
    endOffsets.forEach((path, offset) ->
        out.writeLong(path.sourceIndex())
            .writeLong(path.partition())
            .writeLong(path.speedPartition())
            .writeLong(offset));
    return new KeyValueFile.Entry(StoreKeys.encodePositionKey(), out.takeBytes());
  }

  static RealtimePosition decode(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    StoredFormat.SERVER_STORE.checkVersion(in.readByte(), "The online store");
    long nextPageId = in.readLong();
    String topicId = in.readString();
    List<Long> offsets = IntStream.range(0, in.readInt()).mapToObj(_ -> in.readLong()).toList();
    Map<Integer, String> lostRanges = new HashMap<>();
    for (int remaining = in.readInt(); remaining > 0; remaining--) {
      lostRanges.put(in.readInt(), in.readString());
    }
    Map<PartitionPath, Long> endOffsets = new HashMap<>();
    while (in.hasRemaining()) {
      endOffsets.put(new PartitionPath(in.readInt(), in.readInt(), in.readInt()), in.readLong());
    }
    return new RealtimePosition(
        new LogPosition(topicId, offsets), endOffsets, lostRanges, nextPageId);
  }
}
