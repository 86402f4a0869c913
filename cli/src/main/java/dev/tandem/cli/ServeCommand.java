package dev.tandem.cli;

import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ServerEndpoint;
import dev.tandem.runtime.ServiceGroup;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tandem serve}: runs the serving layer. */
@Command(name = "serve", description = "Run the serving layer alone, on the Kafka in TANDEM_KAFKA.")
final class ServeCommand implements Subcommand {
  @Option(
      names = "--port",
      paramLabel = "N",
      defaultValue = "" + ServerEndpoint.DEFAULT_PORT,
      description = "The HTTP port (default: ${DEFAULT-VALUE}; 0 for any free one).")
  private int port;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    try (ServiceGroup services = ServiceRunner.createGroup(operations)) {
      services.connectToKafka();
      TandemClient server = services.startServer(ServerEndpoint.resolve(workspace, port));
      return ServiceRunner.runUntilStopped(
          services, console, "Serving " + operations.getProject().plan().name(), server);
    }
  }
}
