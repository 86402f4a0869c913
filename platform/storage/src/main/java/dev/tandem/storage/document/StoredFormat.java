package dev.tandem.storage.document;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;

/**
 * Every format that Tandem stores, with the version that this build writes. A build reads all
 * earlier versions of a format and refuses later ones. docs/formats.md describes how to change one.
 */
public enum StoredFormat {
  /** A batch view's manifest. */
  MANIFEST(1),

  /** A batch view's file, and the keys and pages in it. */
  BATCH_VIEW_FILE(1),

  /** The record of one append to a raw table, and the columns of the rows that it appended. */
  INGEST_BATCH(2),

  /** The number of a source's latest import. */
  LAST_IMPORT(1),

  /** An event table, and the document that points to it. */
  EVENT_TABLE(2),

  /** The summary of an event table's rejected records. */
  QUARANTINE_SUMMARY(1),

  /** The tombstone of an erased entity. */
  ERASURE(2),

  /** The erasures that a raw table has applied. */
  ERASURE_PROGRESS(1),

  /** The record that Tandem created a source topic. */
  CREATED_TOPIC(1),

  /** A batch run's report. */
  RUN_REPORT(1),

  /** The last report of the parity or freshness command. */
  SAVED_REPORT(1),

  /** A divergence that the parity command can replay. */
  PARITY_EXAMPLE(1),

  /** A record of the speed layer's repartition topic. */
  REPARTITION_RECORD(1),

  /** A block of the speed layer's id store and of its changelog. */
  EVENT_ID_BLOCK(1),

  /** A record of the speed topic. Version 2 is written only if it has a row-encoded event. */
  SPEED_RECORD(2),

  /** A part of a value that is too large for one Kafka record. */
  RECORD_FRAGMENT(1),

  /** A record of the quarantine topic. */
  QUARANTINE_RECORD(1),

  /** A sampled lookup. */
  LOGGED_LOOKUP(1),

  /** One alert's transitions for one key. Version 2 adds its evaluation error. */
  ALERT_KEY_STATE(2),

  /** The position of alert evaluation. */
  ALERT_CHECKPOINT(1),

  /** A server's RocksDB store. */
  SERVER_STORE(1),

  /** The batch views in Redis. The version is part of each key. */
  REDIS_STORE(1),

  /** The file that gives a running process's address. */
  ENDPOINT(2),

  /** A lake's id, and the environment that it is bound to. */
  LAKE_IDENTITY(1),

  /** A record of the owner topic. */
  OWNER_CLAIM(1);

  private final byte version;

  StoredFormat(int version) {
    this.version = (byte) version;
  }

  /** Returns the version that this build writes. */
  public byte getVersion() {
    return version;
  }

  /**
   * Checks that this build reads {@code storedVersion}.
   *
   * @param origin the file, topic or store that the error message names
   * @throws TandemException if {@code storedVersion} is below 1 or above {@link #getVersion}
   */
  public void checkVersion(int storedVersion, Object origin) {
    if (storedVersion < 1 || storedVersion > version) {
      throw new TandemException(
          storedVersion < 1 ? ErrorCode.DATA_CORRUPTED : ErrorCode.UNSUPPORTED_FORMAT_VERSION,
          origin
              + " has format version "
              + storedVersion
              + ", and this Tandem reads versions up to "
              + version
              + ". Use the Tandem that wrote it, or a later one.");
    }
  }
}
