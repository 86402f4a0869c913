package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ServiceGroup;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import org.jspecify.annotations.Nullable;

/** The code that the commands which run services share. */
final class ServiceRunner {
  private ServiceRunner() {}

  /** Returns an empty group that Ctrl-C or SIGTERM stops. The caller closes it. */
  static ServiceGroup createGroup(Operations operations) {
    ServiceGroup services = operations.createServiceGroup();
    ShutdownManager.stopOnSignal(services);
    return services;
  }

  /**
   * Prints that the services are running, and blocks until they are told to stop.
   *
   * @param server the server among the services; null if there is none
   */
  static int runUntilStopped(
      ServiceGroup services, Console console, String summary, @Nullable TandemClient server) {
    if (!services.isStopRequested()) {
      console.printLine(
          summary
              + (server == null ? "" : " and its console at " + server.url())
              + ". Logs are in "
              + Workspace.findLogFile().orElseThrow()
              + ". Ctrl-C stops it.");
      console.printJson(
          Json.createObject("running", true, "url", server == null ? null : server.url()));
    }
    services.awaitStop();
    console.onProgress("Stopping");
    return ExitStatus.SUCCESS;
  }
}
