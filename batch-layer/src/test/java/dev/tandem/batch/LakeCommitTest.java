package dev.tandem.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.error.TandemException;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.hadoop.HadoopLocations;
import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The lake's commits on a file system whose renames fail, and whose lease changes holders. */
class LakeCommitTest extends AbstractSparkTest {
  private static final String AS_OF = "2025-01-02";

  @TempDir Path directory;
  private Path lake;

  /** Two clients of one lake, which share no lease, as two processes would not. */
  private BatchFixture first;

  private BatchFixture second;

  @BeforeEach
  void publishFirstView() {
    lake = directory.resolve("lake");
    first = connect("first");
    second = connect("second");
    importEvent(second, 1);
    second.runBatch(null, AS_OF);
  }

  @AfterEach
  void removeInterceptors() {
    ObjectStoreFileSystem.INTERCEPTORS.clear();
  }

  /** With "renamed", the rename takes effect and only its reply is lost. */
  @ParameterizedTest
  @ValueSource(strings = {"rename ", "renamed "})
  void aCommandSucceedsOnRetryWhicheverRenameFails(String failurePoint) {
    Set<String> failed = new HashSet<>();
    List<String> overwrites = new ArrayList<>();
    AtomicReference<String> previous = new AtomicReference<>("");
    ObjectStoreFileSystem.INTERCEPTORS.put(
        "first",
        operation -> {
          // Each kind of rename fails once as it is, and once after its target was deleted.
          String kind = operation.replaceAll("[0-9a-f-]{36}|\\d+", "");
          String target = operation.substring(operation.lastIndexOf(' '));
          if (previous.getAndSet(operation).equals("delete" + target)
              && operation.startsWith("rename ")) {
            overwrites.add(target);
            kind += " as an overwrite";
          }
          if (operation.startsWith(failurePoint) && failed.add(kind)) {
            throw new IOException("injected failure of " + operation);
          }
        });

    retry(failed, () -> importEvent(first, 10));
    retry(failed, () -> first.runBatch(null, AS_OF));
    retry(failed, () -> eraseKey(first, "erased10"));
    retry(failed, () -> first.runBatch(null, AS_OF));

    assertThat(first.readServedValues("a", AS_OF)).containsExactly(2L, 11L);
    assertThat(overwrites).isEmpty();
    assertThat(String.join("\n", failed))
        .contains("manifests/", "loads/", "_delta_log/", "current", "forgotten/", "runs/");
  }

  /** The first client is paused inside the first file system call that matches {@code pauseAt}. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "list .*/raw/s",
        "rename .*/raw/s/_delta_log/\\d+\\.json",
        "rename .*/loads/s/\\d+\\.json",
        "rename .*/last-import.*",
        "rename .*/events/s/current.*",
        "list .*/events/s",
        "rename .*/manifests/\\d+\\.json",
        "list .*/views",
        "rename .*/runs/\\d+\\.json",
        "rename .*/forgotten/\\d+\\.json",
        "rename .*/erased.*",
        "(delete|rename) .*/loads/_served.*"
      })
  void aPausedHolderChangesNothingAfterLosingItsLease(String pauseAt) throws IOException {
    Path sample = Files.createDirectories(lake.resolve("loads/_served")).resolve("sample");
    Map<Path, String> afterTakeover = new TreeMap<>();
    ObjectStoreFileSystem.INTERCEPTORS.put(
        "first",
        operation -> {
          if (operation.matches(pauseAt) && afterTakeover.isEmpty()) {
            expireLease();
            importEvent(second, 20);
            second.runBatch(null, AS_OF);
            LocalFiles.replace(sample, file -> Files.writeString(file, "of the second holder"));
            afterTakeover.putAll(readLake());
          }
        });

    Throwable failure =
        catchThrowable(() -> {
          importEvent(first, 10);
          first.runBatch(null, AS_OF);
          eraseKey(first, "erased1");
        });

    assertThat(afterTakeover).as("the client was paused").isNotEmpty();
    Map<Path, String> afterResume = readLake();
    assertThat(
            afterTakeover.keySet().stream()
                .filter(file -> !afterTakeover.get(file).equals(afterResume.get(file))))
        .as("files that the paused client replaced or deleted")
        .isEmpty();
    // An uncommitted data file is not part of any table.
    assertThat(
            afterResume.keySet().stream()
                .filter(file ->
                    !afterTakeover.containsKey(file) && !file.toString().endsWith(".parquet")))
        .as("files that the paused client committed")
        .isEmpty();
    assertThat(TandemException.find(failure).orElseThrow()).hasMessageContaining("lock");
    importEvent(second, 10);
    second.runBatch(null, AS_OF);
    assertThat(second.readServedValues("a", AS_OF)).containsExactly(3L, 31L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPublishedManifestIsNeverReplaced(boolean isLocal) {
    Lake target =
        isLocal
            ? Project.createLocal(first.project().plan(), directory).lake()
            : first.project().lake();
    Manifest published = target.getCatalog().findLatest().orElseThrow();

    assertThatThrownBy(() -> target.getCatalog().publish(published))
        .hasMessageContaining("already exists");
  }

  /**
   * The first release wrote an ingest batch's metadata file before its Delta commit, and replaced
   * it afterwards.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPendingIngestBatchOfTheFirstReleaseCountsOnce(boolean isCommitted) throws IOException {
    importEvent(first, 10);
    Path loads = lake.resolve("loads/s");
    Path load = loads.resolve("0000000002.json");
    Files.writeString(
        load, Files.readString(load).replace("\"deltaVersion\" : 1", "\"deltaVersion\" : -1"));
    assertThat(load).content().contains("\"deltaVersion\" : -1");
    Stream.of("pending", "last-import").map(loads::resolve).forEach(LocalFiles::delete);
    Files.writeString(loads.resolve("last-import.json"), "{\"format\": 1, \"load\": 1}");
    if (!isCommitted) {
      Files.delete(lake.resolve("raw/s/_delta_log/00000000000000000001.json"));
    }

    Manifest view = first.runBatch(null, AS_OF).manifest();
    assertThat(first.readServedValues("a", AS_OF).getLast()).isEqualTo(isCommitted ? 11L : 1L);
    assertThat(view.sources().get("s").rawTableVersion()).isEqualTo(isCommitted ? 1 : 0);
    assertThat(first.project().lake().readLastImport(first.project().plan().getSource("s")))
        .isEqualTo(isCommitted ? 2 : 1);

    importEvent(first, 10);
    importEvent(first, 20);
    first.runBatch(null, AS_OF);
    assertThat(first.readServedValues("a", AS_OF)).containsExactly(3L, 31L);
  }

  private BatchFixture connect(String client) {
    Lake remote =
        new Lake(HadoopLocations.parse("store://" + client + lake, ObjectStoreFileSystem.SETTINGS));
    return new BatchFixture(
        sparkRuntime,
        new Project(
            DefinitionCompiler.compile(BatchFixture.DEFINITION), directory.resolve(client), remote),
        directory);
  }

  /** Imports one event of key "a" with value {@code x}, one of another key, and a rejected one. */
  private static void importEvent(BatchFixture client, int x) {
    client.importFiles(
        client.writeFile(
            x + ".csv",
            """
            id,k,x,ts
            a%1$d,a,%1$d,2025-01-01
            b%1$d,erased%1$d,1,2025-01-01
            c%1$d,rejected,-1,2025-01-01
            """
                .formatted(x)));
  }

  private static void eraseKey(BatchFixture client, String key) {
    BatchRun.eraseEntity(
        sparkRuntime,
        client.project(),
        null,
        Map.of("k", key),
        new BatchRun.Options(0, false, false),
        _ -> false);
  }

  /** Repeats {@code command} for as long as each failure follows a newly injected one. */
  private void retry(Set<String> injected, Runnable command) {
    while (true) {
      int injectedCount = injected.size();
      Throwable failure = catchThrowable(command::run);
      assertThat(second.project().lake().readLastImport(second.project().plan().getSource("s")))
          .isPositive();
      assertThat(second.readServedValues("a", AS_OF).getLast()).isIn(1L, 11L);
      if (failure == null) {
        return;
      }
      if (injected.size() == injectedCount) {
        throw new AssertionError("The command fails with no injected failure", failure);
      }
    }
  }

  /** Frees the lease at once, where a contender would wait for it to expire. */
  private void expireLease() throws IOException {
    for (Path file : LocalFiles.list(lake.resolve("lock"))) {
      if (file.getFileName().toString().matches("\\d+")) {
        Files.writeString(file.resolveSibling(file.getFileName() + ".done"), "");
      }
    }
  }

  /** Returns the content of each file outside the lock directory, except hidden temporary files. */
  private Map<Path, String> readLake() throws IOException {
    Map<Path, String> contents = new TreeMap<>();
    try (Stream<Path> files = Files.walk(lake)) {
      for (Path file : files.filter(file -> !file.startsWith(lake.resolve("lock"))).toList()) {
        if (Files.isRegularFile(file) && !file.getFileName().toString().startsWith(".")) {
          contents.put(lake.relativize(file), Files.readString(file, ISO_8859_1));
        }
      }
    }
    return contents;
  }
}
