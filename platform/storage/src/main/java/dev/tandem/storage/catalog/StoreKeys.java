package dev.tandem.storage.catalog;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the keys of batch view files and of online stores. The first byte is the kind of key. In
 * most kinds the ordinal of an aggregation or source follows, as a varint. An entity key starts
 * with that ordinal.
 */
public final class StoreKeys {
  /** The kind of a timeline page of a batch view. */
  public static final byte BATCH = 'b';

  /** The kind of a timeline page of a real-time view. */
  public static final byte SPEED = 's';

  private static final byte REFRESHED = 'r';

  private StoreKeys() {}

  /**
   * Returns whether keys of {@code kind} are in the online store, and not in a server's local
   * store.
   */
  public static boolean isOnline(byte kind) {
    return kind == BATCH || kind == REFRESHED;
  }

  /** Returns the ordinal of the aggregation or source of {@code key}. */
  public static int getOrdinal(byte[] key) {
    return new ByteReader(key).seek(1).readInt();
  }

  /** Returns {@code key} with the ordinal {@code ordinal}; the same array if it already has it. */
  public static byte[] withOrdinal(byte[] key, int ordinal) {
    ByteReader in = new ByteReader(key).seek(1);
    return in.readInt() == ordinal
        ? key
        : new ByteWriter()
            .writeByte(key[0])
            .writeLong(ordinal)
            .writeRaw(in.readRemaining())
            .takeBytes();
  }

  /**
   * Returns the key of page {@code pageIndex} of the timeline of the entity {@code key}.
   *
   * @param kind {@link #BATCH} or {@link #SPEED}
   */
  public static byte[] encodePageKey(byte kind, byte[] key, long pageIndex) {
    return new ByteWriter().writeByte(kind).writeRaw(key).writeLong(pageIndex).takeBytes();
  }

  /**
   * Returns the entity key in {@code pageKey} if that is the key of a root page (page 0), and
   * otherwise null. Only the varint 0 ends in a zero byte.
   */
  public static byte @Nullable [] extractRootEntityKey(byte[] pageKey) {
    return pageKey[pageKey.length - 1] == 0
        ? Arrays.copyOfRange(pageKey, 1, pageKey.length - 1)
        : null;
  }

  /**
   * Returns the key whose presence says that a batch view corrects the entity {@code key} for
   * {@code reason}.
   */
  public static byte[] encodeCorrectionKey(byte[] key, CorrectionReason reason) {
    return new ByteWriter().writeByte('c').writeRaw(key).writeString(reason.name()).takeBytes();
  }

  /**
   * Returns the key of the values that the refresh at {@code time} computed for the entity {@code
   * key}.
   */
  public static byte[] encodeRefreshKey(byte[] key, long time) {
    return new ByteWriter().writeByte(REFRESHED).writeRaw(key).writeLong(time).takeBytes();
  }

  /**
   * Returns the key of an event {@code id} that a batch view has counted in the source with the
   * ordinal {@code sourceOrdinal}.
   */
  public static byte[] encodeEventIdKey(int sourceOrdinal, byte[] id) {
    return new ByteWriter().writeByte('i').writeLong(sourceOrdinal).writeRaw(id).takeBytes();
  }

  /** Returns the key of the store's position in the speed topic. */
  public static byte[] encodePositionKey() {
    return new byte[] {'p'};
  }
}
