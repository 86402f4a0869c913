package dev.tandem.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.concurrent.Polling;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.controller.ControllerRequestContext;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import scala.Option;

/**
 * A combined KRaft broker and controller. This is the only class of the embedded broker that uses
 * Kafka's internal classes; KRaftNodeTest fails if those that it reaches by reflection change.
 *
 * <p>It works around KAFKA-20734. When a partition loses its leader, Kafka 4.4 treats it as deleted
 * and ends a transaction without writing its marker there, so the records hang or are committed or
 * aborted with the next transaction. Replacing the previous run's broker registration causes that,
 * so the registration is removed after the controller starts and before the broker does. {@link
 * KafkaRaftServer#startup} starts both with no hook between them, hence the reflection. The
 * settings in {@link EmbeddedKafka} keep the new registration from being fenced.
 */
final class KRaftNode implements AutoCloseable {
  /** The {@code node.id} of the only node. */
  static final int ID = 1;

  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private final KafkaRaftServer server;

  private KRaftNode(KafkaRaftServer server) {
    this.server = server;
  }

  /** Formats {@code directory} for a new cluster, as {@code kafka-storage.sh format} does. */
  static void formatDirectory(String directory) throws Exception {
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setNodeId(ID)
        .setClusterId(Uuid.randomUuid().toString())
        .addDirectory(directory)
        .setMetadataLogDirectory(directory)
        .setControllerListenerName("CONTROLLER")
        .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
        .run();
  }

  /** Starts a node with the server properties {@code settings}, and waits until it is ready. */
  static KRaftNode start(Properties settings) {
    KafkaRaftServer server =
        new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    ControllerServer controller = getComponent(server, "controller", ControllerServer.class);
    controller.startup();
    waitUntil(controller.controller()::isActive);
    unregisterPreviousBroker(controller);
    getComponent(server, "broker", BrokerServer.class).startup();
    return new KRaftNode(server);
  }

  @Override
  public void close() {
    server.shutdown();
    server.awaitShutdown();
  }

  /** Returns the private accessor of the component {@code name} of {@link KafkaRaftServer}. */
  static Method getAccessor(String name) throws NoSuchMethodException {
    Method accessor = KafkaRaftServer.class.getDeclaredMethod(name);
    accessor.setAccessible(true);
    return accessor;
  }

  private static <T> T getComponent(KafkaRaftServer server, String name, Class<T> type) {
    try {
      return type.cast(((Option<?>) getAccessor(name).invoke(server)).get());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This version of Kafka has no KafkaRaftServer." + name + "()", e);
    }
  }

  private static void unregisterPreviousBroker(ControllerServer controller) {
    try {
      controller
          .controller()
          .unregisterBroker(
              new ControllerRequestContext(
                  new RequestHeaderData(), KafkaPrincipal.ANONYMOUS, OptionalLong.empty()),
              ID)
          .join();
    } catch (CompletionException e) {
      if (!(e.getCause() instanceof BrokerIdNotRegisteredException)) {
        throw e;
      }
    }
    waitUntil(() -> {
      MetadataImage image = controller.metadataCache().currentImage();
      return !image.isEmpty() && image.cluster().broker(ID) == null;
    });
  }

  private static void waitUntil(BooleanSupplier condition) {
    Polling.waitUntil(
        condition,
        TIMEOUT,
        () -> "The embedded Kafka's controller did not start in two minutes. Check the disk.");
  }
}
