package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.error.UsageException;
import dev.tandem.runtime.EndpointFile;
import dev.tandem.runtime.KafkaConnection;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.storage.io.ProcessLock;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The state directory, the endpoint files in it and the embedded broker. */
class LocalStateTest {
  private static final String URL = "http://127.0.0.1:7070";

  @TempDir Path directory;

  @Test
  void aCopiedDirectoryFindsNeitherTheOriginalServerNorItsBroker() throws IOException {
    TestProject original = CardProject.create(directory.resolve("original"), "p");
    Workspace workspace = original.openWorkspace();
    EndpointFile.write(TandemClient.getEndpointFile(workspace), URL);
    EndpointFile.write(workspace.getStateDirectory().resolve("kafka.json"), "127.0.0.1:9092");
    Workspace copy = original.copyTo(directory.resolve("copy")).openWorkspace();
    Path link = Files.createSymbolicLink(directory.resolve("link"), original.directory());

    assertThat(TandemClient.find(copy).map(TandemClient::url)).isEmpty();
    assertThatThrownBy(() -> KafkaConnection.requireRunningKafka(copy))
        .isInstanceOf(UsageException.class);
    assertThat(TandemClient.find(workspace).map(TandemClient::url)).contains(URL);
    assertThat(TandemClient.find(new TestProject(link).openWorkspace()).map(TandemClient::url))
        .contains(URL);
    assertThat(TandemClient.find(original.addSettings("environment = staging").openWorkspace()))
        .isEmpty();
  }

  @Test
  void aReleasedEndpointFileIsValidOnlyWhereItsProcessHoldsALock() throws IOException {
    TestProject original = CardProject.create(directory.resolve("original"), "p");
    Workspace workspace = original.openWorkspace();
    try (ProcessLock _ =
        ProcessLock.tryAcquire(workspace.getStateDirectory().resolve("serving/0.lock"))
            .orElseThrow()) {
      ProcessHandle self = ProcessHandle.current();
      Files.writeString(
          TandemClient.getEndpointFile(workspace),
          "{\"format\": 1, \"address\": \"%s\", \"pid\": %s, \"started\": \"%s\"}"
              .formatted(URL, self.pid(), self.info().startInstant().orElseThrow()));

      assertThat(TandemClient.find(workspace).map(TandemClient::url)).contains(URL);
      assertThat(TandemClient.find(original.copyTo(directory.resolve("copy")).openWorkspace()))
          .isEmpty();
    }
  }

  @Test
  void aNewOrExistingStateDirectoryIsOwnerOnly() throws IOException {
    Workspace workspace = CardProject.create(directory, "p").openWorkspace();
    workspace.openProject();
    assertThat(readPermissions(workspace.getStateDirectory())).isEqualTo("rwx------");

    Files.setPosixFilePermissions(
        workspace.getStateDirectory(), PosixFilePermissions.fromString("rwxr-xr-x"));
    workspace.openProject();
    assertThat(readPermissions(workspace.getStateDirectory())).isEqualTo("rwx------");
  }

  @Test
  void aStateDirectoryWithOtherFilesKeepsItsModeAndGetsOwnerOnlySubdirectories()
      throws IOException {
    Path shared = Files.createDirectories(directory.resolve("shared/other")).getParent();
    Files.setPosixFilePermissions(shared, PosixFilePermissions.fromString("rwxr-xr-x"));
    CardProject.create(directory, "p", "state = shared").openWorkspace().openProject();

    assertThat(readPermissions(shared)).isEqualTo("rwxr-xr-x");
    for (String name : List.of("lake", "logs", "scratch", "serving", "speed")) {
      assertThat(readPermissions(shared.resolve(name))).isEqualTo("rwx------");
    }
  }

  @Test
  void bothListenersOfTheEmbeddedBrokerRequireItsPassword() throws Exception {
    Workspace workspace = CardProject.create(directory, "p").openWorkspace();
    workspace.openProject();
    PrintStream discarded =
        new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);
    try (KafkaConnection broker =
            KafkaConnection.hostBroker(workspace, new Console(discarded, discarded, false));
        Admin authenticated =
            Admin.create(
                KafkaConnection.requireRunningKafka(workspace).mergeClientConfig(Map.of()))) {
      ConfigResource node = new ConfigResource(ConfigResource.Type.BROKER, "1");
      String controller =
          authenticated
              .describeConfigs(List.of(node))
              .values()
              .get(node)
              .get()
              .get("controller.quorum.voters")
              .value()
              .replace("1@", "");
      for (var listener :
          Map.of(
                  "bootstrap.servers",
                  broker.requireClientFactory().servers(),
                  "bootstrap.controllers",
                  controller)
              .entrySet()) {
        assertThatThrownBy(() ->
                describeCluster(
                    Map.of(
                        listener.getKey(),
                        listener.getValue(),
                        "request.timeout.ms",
                        1_000,
                        "default.api.timeout.ms",
                        1_000)))
            .hasCauseInstanceOf(TimeoutException.class);
        assertThatThrownBy(() ->
                describeCluster(
                    Map.of(
                        listener.getKey(),
                        listener.getValue(),
                        "security.protocol",
                        "SASL_PLAINTEXT",
                        "sasl.mechanism",
                        "PLAIN",
                        "sasl.jaas.config",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required"
                            + " username=\"tandem\" password=\"wrong\";")))
            .hasCauseInstanceOf(SaslAuthenticationException.class);
      }
      assertThat(readPermissions(workspace.getStateDirectory().resolve("kafka.json")))
          .isEqualTo("rw-------");
    }
  }

  private static void describeCluster(Map<String, Object> settings) throws Exception {
    try (Admin admin = Admin.create(settings)) {
      admin.describeCluster().clusterId().get();
    }
  }

  private static String readPermissions(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }
}
