package dev.tandem.runtime;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import dev.tandem.storage.io.ProcessLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file that records the address at which a running process listens.
 *
 * @param started the process's start time, which distinguishes it from a later one with the same
 *     {@code pid}
 * @param directory the real path of the directory that the file was written in, which distinguishes
 *     the file from a copy; null in format version 1
 * @param password the password that the listener requires; null if there is none
 */
@StoredDocument(StoredFormat.ENDPOINT)
public record EndpointFile(
    @JsonProperty("address") String address,
    @JsonProperty("pid") long pid,
    @JsonProperty("started") String started,
    @JsonProperty("directory") @Nullable String directory,
    @JsonProperty("password") @Nullable String password) {
  /** Writes {@code file} for this process, with no password. */
  public static void write(Path file, String address) {
    write(file, address, null);
  }

  /** Writes {@code file} so that only its owner can read it. */
  static void write(Path file, String address, @Nullable String password) {
    ProcessHandle self = ProcessHandle.current();
    LocalFiles.replace(
        file,
        temporaryFile -> {
          Files.createFile(
              temporaryFile,
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
          String directory = getRealParent(file).toString();
          Files.write(
              temporaryFile,
              JsonDocuments.toBytes(
                  new EndpointFile(address, self.pid(), getStartTime(self), directory, password)));
        });
  }

  /** Returns the address of {@link #findLive}. */
  static Optional<String> findAddress(Path file) {
    return findLive(file).map(EndpointFile::address);
  }

  /** Reads {@code file}; empty if it is missing, is a copy, or its process has ended. */
  static Optional<EndpointFile> findLive(Path file) {
    return JsonDocuments.find(Location.of(file), EndpointFile.class)
        .filter(endpoint ->
            ProcessHandle.of(endpoint.pid)
                .filter(process -> isSameStartTime(getStartTime(process), endpoint.started))
                .isPresent())
        .filter(endpoint ->
            endpoint.directory == null
                ? hasHeldLock(getRealParent(file))
                : endpoint.directory.equals(getRealParent(file).toString()));
  }

  /** A broker or a server holds a file lock in its state directory, but not in a copy of it. */
  private static boolean hasHeldLock(Path state) {
    return Stream.concat(
            Stream.of(state.resolve("kafka.lock")),
            LocalFiles.list(state.resolve("serving")).stream())
        .filter(path -> path.toString().endsWith(".lock"))
        .anyMatch(path -> {
          Optional<ProcessLock> lock = ProcessLock.tryAcquire(path);
          lock.ifPresent(ProcessLock::close);
          return lock.isEmpty();
        });
  }

  private static Path getRealParent(Path file) {
    return LocalFiles.getRealPath(requireNonNull(file.toAbsolutePath().getParent()));
  }

  private static String getStartTime(ProcessHandle process) {
    return process.info().startInstant().orElse(Instant.EPOCH).toString();
  }

  /**
   * A start time is derived from the boot time, which shifts slightly when the clock is adjusted.
   */
  private static boolean isSameStartTime(String a, String b) {
    return Duration.between(Instant.parse(a), Instant.parse(b)).abs().toSeconds() < 5;
  }
}
