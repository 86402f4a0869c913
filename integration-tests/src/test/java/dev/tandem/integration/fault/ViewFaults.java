package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;

/** Published batch views with corrupted or incomplete files. */
final class ViewFaults {
  private ViewFaults() {}

  /** Flips one bit in a page file, and recovers as the server's error advises. */
  static void corruptPageFile(DistributedSystem system) {
    RestartableProcess server = system.pickRandomServer();
    Manifest manifest = publishWhilePaused(system, server);
    Path file = findLargestFile(system, manifest);
    byte[] bytes = readBytes(file);
    bytes[system.random.nextInt(bytes.length)] ^= 1;
    writeBytes(file, bytes);
    server.resume();
    awaitRefusal(system, server, manifest, file);
    // With no local state, the server has to fall back to the previous batch view.
    ProcessFaults.restartWithoutState(server, "serving");
    awaitRefusal(system, server, manifest, file);
    system.markFaultEnd();
    system.awaitBatchView(system.runBatch(true, false));
  }

  static void truncateManifest(DistributedSystem system) {
    RestartableProcess server = system.pickRandomServer();
    Manifest manifest = publishWhilePaused(system, server);
    Path file =
        JsonDocuments.getSequenceFile(
                system.getProject().lake().root().resolve("manifests"), manifest.version())
            .findLocalPath()
            .orElseThrow();
    truncateToHalf(file);
    server.resume();
    awaitRefusal(system, server, manifest, file);
    ProcessFaults.killAndRestart(system.speed);
    system.verifyLookups();
    system.markFaultEnd();
    system.awaitBatchView(system.runBatch(true, false));
  }

  /** Simulates a copy of the lake in which the manifest arrives before a file is complete. */
  static void simulatePartialCopy(DistributedSystem system) {
    RestartableProcess server = system.pickRandomServer();
    Manifest manifest = publishWhilePaused(system, server);
    Path file = findLargestFile(system, manifest);
    byte[] completeBytes = readBytes(file);
    if (system.random.nextBoolean()) {
      truncateToHalf(file);
    } else {
      LocalFiles.delete(file);
    }
    server.resume();
    awaitRefusal(system, server, manifest, file);
    writeBytes(file, completeBytes);
    system.markFaultEnd();
    system.awaitBatchView(manifest.version());
  }

  /**
   * Publishes a batch view while {@code server} is paused. It stays paused, and the others cut
   * over.
   */
  private static Manifest publishWhilePaused(DistributedSystem system, RestartableProcess server) {
    server.pause();
    long version = system.runBatch();
    system.servers.stream()
        .filter(other -> !other.equals(server))
        .forEach(other -> system.awaitBatchView(system.getClient(other), version));
    return system.getProject().lake().getCatalog().findLatest().orElseThrow();
  }

  private static void awaitRefusal(
      DistributedSystem system, RestartableProcess server, Manifest manifest, Path file) {
    ServerClient client = system.getClient(server);
    system.waitUntil(
        "a refusal that names " + file,
        () -> {
          JsonNode status = client.getStatus();
          assertThat(status.path("view").asLong()).isLessThan(manifest.version());
          return status.path("refusal").asText().contains(file.toString());
        });
    system.verifyLookups();
  }

  private static Path findLargestFile(DistributedSystem system, Manifest manifest) {
    Manifest.FileGroup fileGroup =
        Collections.max(
            manifest.aggregations(), Comparator.comparingLong(Manifest.FileGroup::getByteSize));
    KeyValueFile file =
        Collections.max(fileGroup.files(), Comparator.comparingLong(KeyValueFile::byteSize));
    return system
        .getProject()
        .lake()
        .getLayout()
        .getFileGroupDirectory(fileGroup)
        .resolve(file.name())
        .findLocalPath()
        .orElseThrow();
  }

  private static void truncateToHalf(Path file) {
    byte[] bytes = readBytes(file);
    writeBytes(file, Arrays.copyOf(bytes, bytes.length / 2));
  }

  private static byte[] readBytes(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void writeBytes(Path file, byte[] bytes) {
    LocalFiles.replace(file, temporaryFile -> Files.write(temporaryFile, bytes));
  }
}
