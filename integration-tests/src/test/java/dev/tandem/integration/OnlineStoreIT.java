package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.serving.store.RedisStore;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.document.StoredFormat;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract of both online stores, and the failures that only a remote store has. */
class OnlineStoreIT {
  private static final String PASSWORD = "hunter2";

  @TempDir static Path serverDirectory;
  private static ExternalService standalone;
  private static ExternalService cluster;

  @TempDir Path directory;
  private final Random random = new Random(1);
  private final Map<ByteArrayKey, byte[]> model = new HashMap<>();

  @BeforeAll
  static void startServers() throws Exception {
    standalone = ExternalService.startRedis(serverDirectory, PASSWORD);
    cluster = ExternalService.startRedisCluster(serverDirectory, PASSWORD);
  }

  @AfterAll
  static void stopServers() {
    standalone.close();
    cluster.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "redis", "cluster"})
  void aBatchViewEqualsItsFilesWhicheverServerLoadedIt(String kind) {
    List<Manifest.FileGroup> fileGroups =
        List.of(
            writeFileGroup("a", 0, 3_000),
            writeFileGroup("empty", 1, 0),
            writeFileGroup("b", 2, 10));
    try (OnlineStore first = openStore(kind);
        OnlineStore second = openStore(kind);
        OnlineStore.BatchView firstView =
            first.open(getLake(), fileGroups, directory.resolve("1"));
        OnlineStore.BatchView secondView =
            second.open(getLake(), fileGroups, directory.resolve("2"))) {
      CompletableFuture<Void> concurrentLoad = CompletableFuture.runAsync(firstView::load);
      secondView.load();
      concurrentLoad.join();
      for (OnlineStore.BatchView view : List.of(firstView, secondView)) {
        model.forEach((key, value) -> assertThat(view.get(key.getBytes())).isEqualTo(value));
        assertThat(view.get(createKey(StoreKeys.BATCH, 1, 5))).isNull();
        assertThat(view.get(createKey(StoreKeys.BATCH, 2, 10))).isNull();
        Set<ByteArrayKey> scanned = new HashSet<>();
        view.scan(StoreKeys.BATCH, key -> scanned.add(new ByteArrayKey(key)));
        assertThat(scanned).isEqualTo(model.keySet());
        scanned.clear();
        view.scan(StoreKeys.BATCH, key -> scanned.add(new ByteArrayKey(key)) && scanned.size() < 3);
        assertThat(scanned).hasSize(3);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "redis", "cluster"})
  void multiGetReturnsValuesInKeyOrderWithNullForAbsentKeys(String kind) {
    List<Manifest.FileGroup> fileGroups =
        List.of(writeFileGroup("a", 0, 1_200), writeFileGroup("b", 1, 10));
    // These are several pipeline windows of keys, with duplicates and absent keys.
    List<byte[]> keys =
        random
            .ints(2_000, 0, 1_500)
            .mapToObj(index -> createKey(StoreKeys.BATCH, random.nextInt(2), index))
            .toList();
    try (OnlineStore store = openStore(kind);
        OnlineStore.BatchView view = store.open(getLake(), fileGroups, directory.resolve("1"));
        OnlineStore.BatchView empty = store.open(getLake(), List.of(), directory.resolve("2"))) {
      view.load();
      empty.load();

      assertThat(view.multiGet(keys))
          .containsExactlyElementsOf(
              keys.stream().map(key -> model.get(new ByteArrayKey(key))).toList());
      assertThat(view.multiGet(List.of())).isEmpty();
      assertThat(empty.multiGet(keys)).hasSameSizeAs(keys).containsOnlyNulls();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "redis", "cluster"})
  void aLoadedBatchViewSurvivesARestartAndACorruptOneIsRefused(String kind) {
    Manifest.FileGroup fileGroup = writeFileGroup("kept", 0, 100);
    for (int start = 0; start < 2; start++) {
      try (OnlineStore store = openStore(kind);
          OnlineStore.BatchView view =
              store.open(getLake(), List.of(fileGroup), directory.resolve("1"))) {
        view.load();
        assertThat(view.get(createKey(StoreKeys.BATCH, 0, 7)))
            .isEqualTo(model.get(new ByteArrayKey(createKey(StoreKeys.BATCH, 0, 7))));
      }
      getLake().getLayout().getFileGroupDirectory(fileGroup).delete();
    }
    Manifest.FileGroup damaged = writeFileGroup("damaged", 0, 100);
    getLake()
        .getLayout()
        .getFileGroupDirectory(damaged)
        .list()
        .getFirst()
        .replace(out -> out.write(StoredFormat.BATCH_VIEW_FILE.getVersion()));
    try (OnlineStore store = openStore(kind);
        OnlineStore.BatchView view =
            store.open(getLake(), List.of(damaged), directory.resolve("2"))) {
      assertThatThrownBy(view::load).hasMessageContaining("damaged");
    }
  }

  @Test
  void lostRedisDataFailsReadsUntilReloadedAndUnusedViewsAreDeleted() {
    RedisURI uri = RedisURI.create(standalone.address());
    uri.setAuthentication(PASSWORD);
    try (RedisClient client = RedisClient.create(uri);
        OnlineStore store = openStore("redis");
        OnlineStore.BatchView view =
            store.open(getLake(), List.of(writeFileGroup("new", 0, 10)), directory)) {
      RedisCommands<String, String> redis = client.connect().sync();
      view.load();
      redis.del(redis.keys("*:new:*").getFirst());
      assertThatThrownBy(() -> view.get(createKey(StoreKeys.BATCH, 0, 7)))
          .hasMessageContaining("has lost");
      assertThatThrownBy(() -> view.multiGet(List.of(createKey(StoreKeys.BATCH, 0, 7))))
          .hasMessageContaining("has lost");
      assertThatThrownBy(() -> view.scan(StoreKeys.BATCH, _ -> true))
          .hasMessageContaining("has lost");
      assertThat(view.isDamaged()).isTrue();
      view.load();
      assertThat(view.get(createKey(StoreKeys.BATCH, 0, 7))).isNotNull();

      try (OnlineStore.BatchView old =
          store.open(getLake(), List.of(writeFileGroup("old", 0, 600)), directory)) {
        old.load();
        assertThat(redis.keys("*:old:*")).hasSize(3);
      }
      assertThat(redis.keys("*:old:*")).isEmpty();
      assertThat(redis.keys("*:new:*")).hasSize(1);
    }
    assertThatThrownBy(() -> new RedisStore(URI.create(standalone.address()), "wrong-secret", "t"))
        .hasMessageContaining("store.password")
        .hasMessageNotContaining("wrong-secret");
  }

  @Test
  void anUnreachableStoreIsReportedWithoutAnyRead() throws IOException {
    ExternalService stoppedRedis = ExternalService.startRedis(directory, PASSWORD);
    try (OnlineStore store = new RedisStore(URI.create(stoppedRedis.address()), PASSWORD, "t");
        OnlineStore.BatchView view =
            store.open(getLake(), List.of(writeFileGroup("a", 0, 10)), directory)) {
      try (stoppedRedis) {
        view.load();
        assertThat(view.getProblem()).isNull();
      }
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> assertThat(view.getProblem()).contains("Check that it is running"));
    }
  }

  @Test
  void anErasureWaitsOnlyForTheServersOfItsOwnLake() {
    Lake otherLake =
        new Lake(Location.of(LocalFiles.createDirectories(directory.resolve("other-lake"))));
    Manifest.FileGroup fileGroup = writeFileGroup("held", 0, 10);
    try (OnlineStore server = openStore("redis");
        RedisStore erasure = (RedisStore) openStore("redis");
        OnlineStore.BatchView view = server.open(getLake(), List.of(fileGroup), directory)) {
      view.load();

      assertThat(erasure.retainOnly(otherLake, List.of())).isTrue();
      assertThat(erasure.retainOnly(getLake(), List.of())).isFalse();
      assertThat(erasure.retainOnly(getLake(), List.of(fileGroup))).isTrue();
      assertThat(view.get(createKey(StoreKeys.BATCH, 0, 7))).isNotNull();
    }
  }

  private OnlineStore openStore(String kind) {
    return kind.equals("embedded")
        ? new EmbeddedStore()
        : new RedisStore(
            URI.create((kind.equals("redis") ? standalone : cluster).address()),
            PASSWORD,
            directory.getFileName().toString());
  }

  private Lake getLake() {
    return new Lake(Location.of(directory.resolve("lake")));
  }

  /**
   * Writes a file group whose stored keys have an aggregation ordinal other than the one that it is
   * served under.
   */
  private Manifest.FileGroup writeFileGroup(String name, int ordinal, int entryCount) {
    KeyValueFile.Writer file =
        new KeyValueFile.Writer(getLake().getLayout().getBatchViewRoot().resolve(name), "pages");
    for (int i = 0; i < entryCount; i++) {
      byte[] value = new byte[random.nextInt(300)];
      random.nextBytes(value);
      file.put(createKey(StoreKeys.BATCH, 99, i), value);
      model.put(new ByteArrayKey(createKey(StoreKeys.BATCH, ordinal, i)), value);
    }
    return new Manifest.FileGroup("fingerprint", name, List.of(file.finish()), List.of());
  }

  private static byte[] createKey(byte kind, int ordinal, int i) {
    return StoreKeys.encodePageKey(
        kind, new ByteWriter().writeLong(ordinal).writeLong(i).takeBytes(), 0);
  }
}
