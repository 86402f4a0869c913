package dev.tandem.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsTest {
  @TempDir Path directory;

  @Test
  void environmentVariablesOverrideFile() throws IOException {
    Files.writeString(
        directory.resolve(Settings.FILE_NAME),
        "\uFEFFkafka = a:1  \r\nlake = here\r\nkafka.sasl.mechanism = PLAIN\nstore =\n");
    Settings settings =
        Settings.load(
            directory,
            Map.of(
                "TANDEM_LAKE",
                "there",
                "TANDEM_KAFKA_SECURITY_PROTOCOL",
                "SSL",
                "TANDEM_SPARK_executor_memoryOverhead",
                "1g",
                "TANDEM_HADOOP_DFS_NAMENODE_RPC__ADDRESS",
                "n",
                "TANDEM_JAVA_OPTIONS",
                "-Xmx1g"));

    assertThat(Stream.of("kafka", "lake", "store").map(settings::find))
        .containsExactly(Optional.of("a:1"), Optional.of("there"), Optional.empty());
    assertThat(settings.getGroup("kafka"))
        .isEqualTo(Map.of("sasl.mechanism", "PLAIN", "security.protocol", "SSL"));
    assertThat(settings.getGroup("spark")).containsOnlyKeys("executor.memoryOverhead");
    assertThat(settings.getGroup("hadoop")).containsOnlyKeys("dfs.namenode.rpc-address");
  }

  @Test
  void errorNamesInvalidSettingWithoutItsSecret() throws IOException {
    Files.writeString(directory.resolve(Settings.FILE_NAME), "tokens.reed = hunter2");
    assertThatThrownBy(() -> Settings.load(directory, Map.of()))
        .hasMessageContaining("Did you mean 'tokens.read'?")
        .hasMessageNotContaining("hunter2");
    Files.writeString(directory.resolve(Settings.FILE_NAME), "store.password =\nhunter2");
    assertThatThrownBy(() -> Settings.load(directory, Map.of()))
        .isInstanceOf(UsageException.class)
        .hasMessageNotContaining("hunter2");
    assertThatThrownBy(
            () -> new Settings(Map.of("store", "redis://:hunter2@host")).findUri("store"))
        .hasMessageContaining("setting of its own")
        .hasMessageNotContaining("hunter2");
    assertThatThrownBy(
            () -> new Settings(Map.of("webhook", "http://a_b/hunter2")).findUri("webhook"))
        .hasMessageContaining("underscore")
        .hasMessageNotContaining("hunter2");
    assertThatThrownBy(() -> Settings.load(directory, Map.of("TANDEM_SETTINGS", "missing")))
        .hasMessageContaining("missing");
  }
}
