package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tandem.features.codec.ByteWriter;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.serving.store.RedisStore;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.io.Location;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A standalone Redis and a cluster that are out of memory, restricted by an ACL, or unreachable.
 */
class RedisFaultsIT {
  private static final String PASSWORD = "hunter2";
  private static final Duration TIMEOUT = Duration.ofSeconds(45);
  private static final int ENTRY_COUNT = 3_000;

  /** A server, with an administrator's connection and the proxy through which stores reach it. */
  private record Node(RedisCommands<String, String> admin, TcpProxy proxy) {}

  private static final List<ExternalService> SERVERS = new ArrayList<>();
  private static RedisClient client;
  private static Map<String, List<Node>> nodesByMode;

  @TempDir Path directory;

  @BeforeAll
  static void startServers(@TempDir Path serverDirectory) throws Exception {
    client = RedisClient.create();
    SERVERS.add(ExternalService.startRedis(serverDirectory, PASSWORD));
    SERVERS.add(ExternalService.startRedisCluster(serverDirectory, PASSWORD));
    List<Node> cluster = new ArrayList<>();
    for (RedisClusterNode member : listMembers(connect(URI.create(SERVERS.getLast().address())))) {
      cluster.add(createNode("redis://127.0.0.1:" + member.getUri().getPort()));
    }
    nodesByMode =
        Map.of("standalone", List.of(createNode(SERVERS.getFirst().address())), "cluster", cluster);
    for (Node node : cluster) {
      node.admin().configSet("cluster-announce-port", String.valueOf(node.proxy().getPort()));
    }
    List<Integer> proxyPorts = cluster.stream().map(node -> node.proxy().getPort()).toList();
    await()
        .atMost(TIMEOUT)
        .until(() ->
            cluster.stream()
                .flatMap(node -> listMembers(node.admin()).stream())
                .allMatch(member -> proxyPorts.contains(member.getUri().getPort())));
  }

  @AfterAll
  static void stopServers() throws IOException {
    for (Node node : listAllNodes()) {
      node.proxy().close();
    }
    client.shutdown();
    SERVERS.forEach(ExternalService::close);
  }

  @AfterEach
  void resetServers() {
    for (Node node : listAllNodes()) {
      node.admin().configSet("maxmemory", "0");
      node.admin().flushall();
      node.admin().configResetstat();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"standalone", "cluster"})
  void aFullRedisRenewsLeasesKeepsTheLiveViewAndRemovesAnUnusedOne(String mode) {
    List<Node> nodes = nodesByMode.get(mode);
    Manifest.FileGroup liveFileGroup = writeFileGroup("live");
    try (OnlineStore store = openStore(mode, "");
        OnlineStore.BatchView live = loadView(store, liveFileGroup)) {
      try (OnlineStore.BatchView _ = loadView(store, writeFileGroup("old"))) {
        nodes.forEach(node -> node.admin().configSet("maxmemory", "1"));
        Node leaseNode =
            nodes.stream().filter(node -> !node.admin().keys("*:holds").isEmpty()).findAny().get();
        String leases = leaseNode.admin().keys("*:holds").getFirst();
        // The state after a minute without a renewal.
        leaseNode
            .admin()
            .eval(
                "for _, lease in ipairs(redis.call('hkeys', KEYS[1])) do redis.call('hdel',"
                    + " KEYS[1], lease) redis.call('hset', KEYS[1], lease, 1) end",
                ScriptOutputType.VALUE,
                leases);
        await()
            .atMost(TIMEOUT)
            .untilAsserted(() -> assertThat(leaseNode.admin().hvals(leases)).doesNotContain("1"));
        assertReadable(live);
      }
      assertThat(nodes).allSatisfy(node -> assertThat(node.admin().keys("*:old:*")).isEmpty());
      assertThatThrownBy(() -> loadView(store, writeFileGroup("next"))).hasMessageContaining("OOM");
      try (OnlineStore restarted = openStore(mode, "");
          OnlineStore.BatchView reopened = loadView(restarted, liveFileGroup)) {
        assertReadable(reopened);
      }
      assertReadable(live);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"standalone", "cluster"})
  void theDocumentedAclAndOneWithoutDangerousCommandsSuffice(String mode) throws Exception {
    String documented =
        Files.readString(Path.of("../docs/operations.md"))
            .replaceFirst("(?s).*ACL SETUSER tandem on >\\S+ (.*?)\n```.*", "$1");
    for (String rules : List.of("~* +@all -@dangerous", documented)) {
      for (Node node : nodesByMode.get(mode)) {
        node.admin()
            .dispatch(
                CommandType.ACL,
                new StatusOutput<>(StringCodec.UTF8),
                new CommandArgs<>(StringCodec.UTF8)
                    .addValues(
                        ("SETUSER tandem reset on >" + PASSWORD + " " + rules).split("\\s+", -1)));
      }
      try (OnlineStore store = openStore(mode, "tandem@");
          OnlineStore.BatchView live = loadView(store, writeFileGroup("live" + rules.length()))) {
        loadView(store, writeFileGroup("old" + rules.length())).close();
        assertReadable(live);
        List<byte[]> keys = new ArrayList<>();
        live.scan(StoreKeys.BATCH, keys::add);
        assertThat(keys).hasSize(ENTRY_COUNT);
        assertThat(nodesByMode.get(mode))
            .allSatisfy(node -> assertThat(node.admin().keys("*:old*")).isEmpty());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"standalone", "cluster"})
  void aConnectionThatStopsAnsweringIsReplaced(String mode) {
    try (OnlineStore store = openStore(mode, "");
        OnlineStore.BatchView live = loadView(store, writeFileGroup("live"))) {
      nodesByMode.get(mode).forEach(node -> node.proxy().blackholeConnections());
      assertThatThrownBy(() -> live.get(createKey(0))).hasMessageContaining("timed out");
      await().atMost(TIMEOUT).ignoreExceptions().untilAsserted(() -> assertReadable(live));
    }
  }

  @Test
  void aRedisThatRefusesAllWritesStillServesLookups() {
    RedisCommands<String, String> admin = nodesByMode.get("standalone").getFirst().admin();
    try (OnlineStore store = openStore("standalone", "");
        OnlineStore.BatchView live = loadView(store, writeFileGroup("live"))) {
      admin.configSet("min-replicas-to-write", "1");
      // After the second refusal, the outcome of the first is visible.
      await()
          .atMost(TIMEOUT)
          .until(() -> admin.info("errorstats").matches("(?s).*NOREPLICAS:count=(?!1\\b).*"));
      assertReadable(live);
    } finally {
      admin.configSet("min-replicas-to-write", "0");
    }
  }

  @Test
  void closingAViewAfterAnOutageKeepsOtherServersViews() {
    RedisCommands<String, String> admin = nodesByMode.get("standalone").getFirst().admin();
    try (OnlineStore store = openStore("standalone", "");
        OnlineStore.BatchView _ = loadView(store, writeFileGroup("live"));
        OnlineStore.BatchView _ = loadView(store, writeFileGroup("old"))) {
      try {
        admin.configSet("min-replicas-to-write", "1");
        // Each renewal covers two batch views, so the grace period has begun by the third refusal.
        await()
            .atMost(TIMEOUT)
            .until(() -> admin.info("errorstats").matches("(?s).*NOREPLICAS:count=(?![12]\\b).*"));
      } finally {
        admin.configSet("min-replicas-to-write", "0");
      }
      loadWithExpiredLease(writeFileGroup("other"));
    }

    assertThat(admin.keys("*:other:*")).isNotEmpty();
  }

  @Test
  void anErasureKeepsTheExpectedFileGroupsWhoseLeasesHaveExpired() {
    RedisCommands<String, String> admin = nodesByMode.get("standalone").getFirst().admin();
    Manifest.FileGroup fileGroup = writeFileGroup("live");
    loadWithExpiredLease(fileGroup);
    try (RedisStore erasure = openStore("standalone", "")) {
      assertThat(erasure.retainOnly(getLake(), List.of(fileGroup))).isTrue();
      assertThat(admin.keys("*:live:*")).isNotEmpty();
      assertThat(erasure.retainOnly(getLake(), List.of())).isTrue();
      assertThat(admin.keys("*:live:*")).isEmpty();
    }
  }

  @Test
  void anErasureWaitsForALeaseWhoseLakeTagIsOfAnotherKind() {
    RedisCommands<String, String> admin = nodesByMode.get("standalone").getFirst().admin();
    String leasesKey = "tandem:1:shop:holds";
    String expiry = String.valueOf(Long.MAX_VALUE);
    // The lake's directory does not exist, so this process has no inode number for it.
    try (RedisStore erasure = openStore("standalone", "")) {
      admin.hset(leasesKey, "old 1 first location:1", expiry);
      assertThat(erasure.retainOnly(getLake(), List.of())).isTrue();
      admin.hset(leasesKey, "old 1 second inode:1", expiry);
      assertThat(erasure.retainOnly(getLake(), List.of())).isFalse();
    }
  }

  /** A store that closes its only batch view expires the lease and deletes nothing. */
  private void loadWithExpiredLease(Manifest.FileGroup fileGroup) {
    try (OnlineStore store = openStore("standalone", "")) {
      loadView(store, fileGroup).close();
    }
  }

  private static void assertReadable(OnlineStore.BatchView view) {
    for (int index = 0; index < ENTRY_COUNT; index += 50) {
      assertThat(view.get(createKey(index))).containsExactly((byte) index);
    }
    assertThat(view.getProblem()).isNull();
  }

  private static RedisStore openStore(String mode, String userInfo) {
    int port = nodesByMode.get(mode).getFirst().proxy().getPort();
    return new RedisStore(
        URI.create("redis://" + userInfo + "127.0.0.1:" + port), PASSWORD, "shop");
  }

  private OnlineStore.BatchView loadView(OnlineStore store, Manifest.FileGroup fileGroup) {
    OnlineStore.BatchView view = store.open(getLake(), List.of(fileGroup), directory);
    try {
      view.load();
      return view;
    } catch (RuntimeException e) {
      view.close();
      throw e;
    }
  }

  private Lake getLake() {
    return new Lake(Location.of(directory.resolve("lake")));
  }

  private Manifest.FileGroup writeFileGroup(String name) {
    KeyValueFile.Writer file =
        new KeyValueFile.Writer(getLake().getLayout().getBatchViewRoot().resolve(name), "pages");
    for (int index = 0; index < ENTRY_COUNT; index++) {
      file.put(createKey(index), new byte[] {(byte) index});
    }
    return new Manifest.FileGroup("fingerprint", name, List.of(file.finish()), List.of());
  }

  private static byte[] createKey(int index) {
    return StoreKeys.encodePageKey(
        StoreKeys.BATCH, new ByteWriter().writeLong(0).writeLong(index).takeBytes(), 0);
  }

  private static Node createNode(String address) throws IOException {
    URI uri = URI.create(address);
    return new Node(connect(uri), new TcpProxy(uri.getPort()));
  }

  private static RedisCommands<String, String> connect(URI address) {
    RedisURI uri = RedisURI.create(address);
    uri.setAuthentication(PASSWORD);
    return client.connect(uri).sync();
  }

  private static List<RedisClusterNode> listMembers(RedisCommands<String, String> admin) {
    return ClusterPartitionParser.parse(admin.clusterNodes()).getPartitions();
  }

  private static List<Node> listAllNodes() {
    return nodesByMode.values().stream().flatMap(List::stream).toList();
  }
}
