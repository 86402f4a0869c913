package dev.tandem.serving.store;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisReadOnlyException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.GenericMapOutput;
import io.lettuce.core.protocol.CommandType;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a Redis or Valkey server or cluster. Thread-safe. Every failure is a {@link
 * TandemException} with {@link ErrorCode#UNAVAILABLE}.
 */
final class RedisConnection implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private record Connection(
      StatefulConnection<byte[], byte[]> handle,
      RedisClusterAsyncCommands<byte[], byte[]> commands) {}

  private final String address;
  private final AbstractRedisClient client;
  private final Supplier<Connection> connector;
  private volatile Connection connection;
  private volatile boolean isBroken;

  private RedisConnection(
      String address, AbstractRedisClient client, Supplier<Connection> connector) {
    this.address = address;
    this.client = client;
    this.connector = connector;
    this.connection = connector.get();
  }

  static RedisConnection connect(URI address, @Nullable String password) {
    RedisURI uri = RedisURI.create(address.toString().replaceFirst("//[^/@]*@", "//"));
    uri.setTimeout(TIMEOUT);
    if (password != null) {
      uri.setAuthentication(Objects.requireNonNullElse(address.getUserInfo(), "default"), password);
    }
    ClientOptions options =
        ClientOptions.builder()
            .timeoutOptions(TimeoutOptions.enabled())
            .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
            .build();
    RedisClient standaloneClient = RedisClient.create(uri);
    AbstractRedisClient client = standaloneClient;
    try {
      standaloneClient.setOptions(options);
      if (!isCluster(standaloneClient)) {
        return new RedisConnection(
            address.toString(),
            standaloneClient,
            () -> {
              var opened = standaloneClient.connect(ByteArrayCodec.INSTANCE);
              return new Connection(opened, opened.async());
            });
      }
      standaloneClient.shutdown();
      RedisClusterClient cluster = RedisClusterClient.create(uri);
      client = cluster;
      cluster.setOptions(
          // Node connections are opened lazily, so commands must not be rejected while
          // disconnected.
          ClusterClientOptions.builder()
              .timeoutOptions(TimeoutOptions.enabled())
              .topologyRefreshOptions(
                  ClusterTopologyRefreshOptions.builder()
                      .enablePeriodicRefresh(Duration.ofSeconds(10))
                      .build())
              .build());
      return new RedisConnection(
          address.toString(),
          cluster,
          () -> {
            var opened = cluster.connect(ByteArrayCodec.INSTANCE);
            return new Connection(opened, opened.async());
          });
    } catch (RedisException e) {
      client.shutdown();
      throw createException(address.toString(), e);
    }
  }

  /** Asks with HELLO, which no ACL can deny, whereas {@code -@dangerous} denies INFO. */
  private static boolean isCluster(RedisClient client) {
    try (StatefulRedisConnection<String, String> probe = client.connect()) {
      try {
        Map<String, Object> hello =
            probe.sync().dispatch(CommandType.HELLO, new GenericMapOutput<>(StringCodec.UTF8));
        return "cluster".equals(hello.get("mode"));
      } catch (RedisCommandExecutionException _) {
        // Redis before 6.2, and some proxies, have no HELLO without arguments.
        return probe.sync().info("cluster").contains("cluster_enabled:1");
      }
    }
  }

  String getAddress() {
    return address;
  }

  RedisClusterAsyncCommands<byte[], byte[]> getCommands() {
    return connection.commands();
  }

  /**
   * Replaces the connection if a command on it timed out or reached a replica. Lettuce reconnects
   * only when the socket closes, which a dropped NAT entry or a failover may never cause. One
   * thread calls this periodically.
   *
   * @throws TandemException if no new connection can be opened; the next call tries again
   */
  void reconnectIfBroken() {
    if (isBroken) {
      Connection previous = connection;
      try {
        connection = connector.get();
      } catch (RedisException e) {
        throw createException(address, e);
      }
      previous.handle().close();
      isBroken = false;
    }
  }

  <T> T awaitReply(Future<T> reply) {
    try {
      return reply.get();
    } catch (ExecutionException | CancellationException e) {
      if (e.getCause() instanceof RedisCommandTimeoutException
          || e.getCause() instanceof RedisReadOnlyException) {
        isBroken = true;
      }
      throw createException(address, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw createException(address, e);
    }
  }

  /**
   * Sends one command for each item, 500 at a time, and returns the replies in order. The stream is
   * lazy: nothing is sent until it is consumed.
   */
  <I, T> Stream<T> sendPipelined(Stream<I> items, Function<I, Future<T>> command) {
    return items
        .map(command)
        .gather(Gatherers.windowFixed(500))
        .flatMap(replies -> replies.stream().map(this::awaitReply));
  }

  @Override
  public void close() {
    client.shutdown();
  }

  private static TandemException createException(String address, Exception failure) {
    return new TandemException(
        ErrorCode.UNAVAILABLE,
        "The online store at "
            + address
            + " failed: "
            + String.valueOf(
                    TandemException.streamCauses(failure)
                        .reduce(failure, (_, cause) -> cause)
                        .getMessage())
                .replaceFirst("\\.$", "")
            + ". Check that it is running and has memory left, its ACL, and the settings 'store'"
            + " and 'store.password'.");
  }
}
