package dev.tandem.benchmarks.flink;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A Flink job's arguments. The job computes the windows of every card, and prints those of {@code
 * cards}.
 */
record JobArguments(String brokers, String topic, Path state, List<String> cards) {
  static JobArguments parse(String[] arguments) {
    return new JobArguments(
        arguments[0], arguments[1], Path.of(arguments[2]), List.of(arguments[3].split(",")));
  }

  StreamExecutionEnvironment createEnvironment() {
    Map<String, String> settings =
        Map.of(
            "state.backend.type", "hashmap",
            "execution.checkpointing.interval", "10s",
            "execution.checkpointing.dir", state.toUri().toString(),
            "restart-strategy.type", "none",
            "pipeline.object-reuse", "true",
            "taskmanager.memory.managed.size", "512m",
            "table.local-time-zone", "UTC",
            "rest.bind-address", "127.0.0.1",
            "jobmanager.bind-host", "127.0.0.1",
            "taskmanager.bind-host", "127.0.0.1");
    return StreamExecutionEnvironment.createLocalEnvironment(
        Runtime.getRuntime().availableProcessors(), Configuration.fromMap(settings));
  }
}
