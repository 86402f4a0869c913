package dev.tandem.storage.catalog;

import dev.tandem.features.plan.Source;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.report.SavedReport;

/**
 * The directory layout of a lake. It computes locations and does no I/O, so a returned location
 * need not exist. It is immutable.
 */
public record LakeLayout(Location root) {
  /** Returns the Delta table of the records of {@code source}, as they were received. */
  public Location getRawTable(Source source) {
    return getRawTable(source.name());
  }

  /** Returns the directory that describes each ingest batch of {@code source}. */
  public Location getIngestBatchDirectory(Source source) {
    return getIngestBatchRoot().resolve(source.name());
  }

  /** Returns the parent directory of the event tables of {@code source}. */
  public Location getEventTableRoot(Source source) {
    return root.resolve("events").resolve(source.name());
  }

  /** Returns the parent directory of the file groups of all batch views. */
  public Location getBatchViewRoot() {
    return root.resolve("views");
  }

  /** Returns the directory that holds the files of {@code fileGroup}. */
  public Location getFileGroupDirectory(Manifest.FileGroup fileGroup) {
    return getBatchViewRoot().resolve(fileGroup.directory());
  }

  /** Returns the file of the last saved report of {@code kind}. */
  public Location getReportFile(SavedReport.Kind kind) {
    return root.resolve("reports").resolve(kind + ".json");
  }

  /** Returns the directory in which a cluster's driver and tasks exchange temporary files. */
  public Location getScratchDirectory() {
    return root.resolve("scratch");
  }

  /** Returns the directory of the files that bind the lake to its storage and environment. */
  public Location getIdentityDirectory() {
    return root.resolve("identity");
  }

  /** Returns the directory that records which source topics Tandem created. */
  public Location getCreatedTopicDirectory() {
    return root.resolve("topics");
  }

  Location getRawTable(String sourceName) {
    return root.resolve("raw").resolve(sourceName);
  }

  Location getIngestBatchRoot() {
    return root.resolve("loads");
  }

  Location getManifestDirectory() {
    return root.resolve("manifests");
  }

  Location getRunReportDirectory() {
    return root.resolve("runs");
  }

  Location getTombstoneDirectory() {
    return root.resolve("forgotten");
  }

  Location getLockPath() {
    return root.resolve("lock");
  }
}
