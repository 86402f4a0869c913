package dev.tandem.integration;

import static org.awaitility.Awaitility.await;

import dev.tandem.alerting.AlertService;
import dev.tandem.cli.TestProject;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.runtime.EndpointFile;
import dev.tandem.runtime.KafkaConnection;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import dev.tandem.serving.ServingService;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.speed.SpeedService;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A speed layer and a server in the test's process. Like those of commit 83972fc, they claim no
 * namespace.
 */
final class InProcessLayers implements AutoCloseable {
  /** Long enough that no wait reaches it on a loaded machine. */
  static final Duration TIMEOUT = Duration.ofMinutes(2);

  private final KafkaClientFactory kafka;
  private final ServingService service;
  private final ApiClient client;
  private final Deque<Runnable> closers = new ArrayDeque<>();

  /** Returns once the server is ready, and commands in {@code testProject} find it. */
  InProcessLayers(TestProject testProject) {
    Workspace workspace = testProject.openWorkspace();
    Project project = workspace.openProject();
    kafka = KafkaConnection.requireRunningKafka(workspace);
    try {
      closers.push(new SpeedService(project, kafka, _ -> {})::close);
      service = new ServingService(project, kafka, new EmbeddedStore(), _ -> {});
      closers.push(service::close);
      closers.push(new AlertService(service, kafka)::close);
      client = startHttpApi(TIMEOUT);
      EndpointFile.write(TandemClient.getEndpointFile(workspace), client.getUrl());
      closers.push(() -> LocalFiles.delete(TandemClient.getEndpointFile(workspace)));
      await().atMost(ChildProcess.TIMEOUT).until(() -> service.getStatus().isReady());
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  KafkaClientFactory getKafka() {
    return kafka;
  }

  ApiClient getClient() {
    return client;
  }

  /** Serves the same state on another port, with its own {@code visibilityTimeout}. */
  ApiClient startHttpApi(Duration visibilityTimeout) {
    int port = ChildProcess.findFreePort();
    closers.push(new HttpApi(service, kafka, HttpSecurity.LOCAL, port, visibilityTimeout)::close);
    return new ApiClient(port);
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }
}
