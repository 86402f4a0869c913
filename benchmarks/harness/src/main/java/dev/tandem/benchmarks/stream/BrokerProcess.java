package dev.tandem.benchmarks.stream;

import dev.tandem.benchmarks.peer.BrokerNode;
import dev.tandem.benchmarks.process.ProgramFactory;
import dev.tandem.benchmarks.process.ServiceProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/** The Kafka broker process that Tandem and the streaming peers consume from. */
public record BrokerProcess(ServiceProcess service, String address, Path directory)
    implements AutoCloseable {
  public static final int PARTITIONS = 4;

  public static BrokerProcess start(ProgramFactory programs)
      throws IOException, InterruptedException {
    Path directory = programs.createDirectory("kafka");
    ServiceProcess service = programs.createPeerCommand(BrokerNode.class, directory).start();
    try {
      return new BrokerProcess(
          service, service.awaitLine(Pattern.compile("^listening (\\S+)")).group(1), directory);
    } catch (RuntimeException e) {
      service.close();
      throw e;
    }
  }

  public void createTopic(String topic) throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
      admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 1))).all().get();
    }
  }

  @Override
  public void close() {
    service.close();
  }
}
