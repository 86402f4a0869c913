package dev.tandem.serving.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.features.concurrent.Batches;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import io.lettuce.core.KeyValue;
import io.lettuce.core.ScriptOutputType;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One aggregation's entries in Redis, spread over many hashes so that a cluster distributes them.
 * Each hash gets a completion marker once it is loaded. That distinguishes an entry that Redis has
 * evicted or lost from one that never existed, which means a key with no events.
 *
 * @param name the prefix of the hashes' Redis keys
 */
record RedisFileGroup(RedisConnection redis, String name, int hashCount) {
  private static final int ENTRIES_PER_HASH = 256;
  private static final int MAX_BATCH_ENTRIES = 500;

  private static final byte[] COMPLETION_MARKER = "whole".getBytes(UTF_8);

  /** Sets the completion marker only if the hash still has this load's start marker. */
  private static final String MARK_COMPLETE_SCRIPT =
      "if redis.call('hdel', KEYS[1], ARGV[1]) == 0 then return 0 end redis.call('hset', KEYS[1],"
          + " ARGV[2], 1) return 1";

  static RedisFileGroup of(RedisConnection redis, String prefix, Manifest.FileGroup fileGroup) {
    long entryCount = fileGroup.files().stream().mapToLong(KeyValueFile::entryCount).sum();
    return new RedisFileGroup(
        redis,
        prefix + fileGroup.directory() + ":" + fileGroup.fingerprint(),
        Math.toIntExact(1 + entryCount / ENTRIES_PER_HASH));
  }

  /**
   * Sends a read of {@code key} together with its hash's completion marker, and does not wait. Pass
   * the reply to {@link #extractValue}.
   */
  Future<List<KeyValue<byte[], byte[]>>> sendRead(byte[] key) {
    byte[] field = StoreKeys.withOrdinal(key, 0);
    return redis.getCommands().hmget(getHashKeyOfField(field), COMPLETION_MARKER, field);
  }

  /**
   * Returns the value in a reply to {@link #sendRead}, or null if the key is absent.
   *
   * @param onDataLoss supplies the exception to throw if the hash has no completion marker
   */
  static byte @Nullable [] extractValue(
      List<KeyValue<byte[], byte[]>> reply, Supplier<RuntimeException> onDataLoss) {
    if (!reply.getFirst().hasValue()) {
      throw onDataLoss.get();
    }
    return reply.getLast().hasValue() ? reply.getLast().getValue() : null;
  }

  /**
   * Returns the keys whose first byte is {@code kind}, rewritten for the aggregation index {@code
   * aggregationIndex}.
   *
   * @param onDataLoss supplies the exception to throw if a hash has no completion marker
   */
  Stream<byte[]> streamKeys(
      byte kind, int aggregationIndex, Supplier<RuntimeException> onDataLoss) {
    return redis
        .sendPipelined(
            streamHashIndexes(), hashIndex -> redis.getCommands().hkeys(getHashKey(hashIndex)))
        .flatMap(fields -> {
          if (fields.stream().noneMatch(field -> Arrays.equals(field, COMPLETION_MARKER))) {
            throw onDataLoss.get();
          }
          return fields.stream();
        })
        .filter(field -> field[0] == kind)
        .map(field -> StoreKeys.withOrdinal(field, aggregationIndex));
  }

  /** Checks only the first hash, which is enough to detect that Redis has lost all data. */
  boolean isFirstHashComplete() {
    return redis.awaitReply(redis.getCommands().hexists(getHashKey(0), COMPLETION_MARKER));
  }

  /**
   * Loads {@code fileGroup} unless all hashes are complete. Several servers may do so concurrently.
   */
  void load(Lake lake, Manifest.FileGroup fileGroup) {
    if (redis
        .sendPipelined(
            streamHashIndexes(),
            hashIndex -> redis.getCommands().hexists(getHashKey(hashIndex), COMPLETION_MARKER))
        .allMatch(isComplete -> isComplete)) {
      return;
    }
    byte[] startMarker = ("loading " + UUID.randomUUID()).getBytes(UTF_8);
    redis
        .sendPipelined(
            streamHashIndexes(),
            hashIndex ->
                redis.getCommands().hset(getHashKey(hashIndex), startMarker, COMPLETION_MARKER))
        .forEach(_ -> {});
    fileGroup
        .readEntries(lake, 0)
        .gather(Batches.gatherUpTo(MAX_BATCH_ENTRIES, KeyValueFile.Entry::getByteSize))
        .forEach(batch ->
            redis
                .sendPipelined(
                    batch.stream(),
                    entry ->
                        redis
                            .getCommands()
                            .hset(getHashKeyOfField(entry.key()), entry.key(), entry.value()))
                .forEach(_ -> {}));
    if (!redis
        .sendPipelined(
            streamHashIndexes(),
            hashIndex ->
                redis
                    .getCommands()
                    .<Boolean>eval(
                        MARK_COMPLETE_SCRIPT,
                        ScriptOutputType.BOOLEAN,
                        new byte[][] {getHashKey(hashIndex)},
                        startMarker,
                        COMPLETION_MARKER))
        .allMatch(isComplete -> isComplete)) {
      throw new TandemException(
          ErrorCode.UNAVAILABLE,
          "The online store at "
              + redis.getAddress()
              + " evicted part of a batch view during loading. Give it memory for two batch views,"
              + " and set its maxmemory-policy to noeviction.");
    }
  }

  void delete() {
    redis
        .sendPipelined(
            streamHashIndexes(), hashIndex -> redis.getCommands().unlink(getHashKey(hashIndex)))
        .forEach(_ -> {});
  }

  private Stream<Integer> streamHashIndexes() {
    return IntStream.range(0, hashCount).boxed();
  }

  private byte[] getHashKeyOfField(byte[] field) {
    return getHashKey(Math.floorMod(Hashing.xxh3_64().hashBytesToLong(field), hashCount));
  }

  private byte[] getHashKey(int hashIndex) {
    return (name + ":" + hashIndex).getBytes(UTF_8);
  }
}
