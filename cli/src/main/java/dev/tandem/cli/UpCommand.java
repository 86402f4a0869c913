package dev.tandem.cli;

import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ServerEndpoint;
import dev.tandem.runtime.ServiceGroup;
import dev.tandem.runtime.Workspace;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tandem up}: runs the broker, both layers and the batch schedule in one process. */
@Command(
    name = "up",
    description = "Run Kafka, the speed layer, the server and the batch schedule, until stopped.")
final class UpCommand implements Subcommand {
  @Option(
      names = "--port",
      paramLabel = "N",
      defaultValue = "" + ServerEndpoint.DEFAULT_PORT,
      description = "The HTTP port (default: ${DEFAULT-VALUE}; 0 for any free one).")
  private int port;

  @Option(
      names = "--no-schedule",
      description = "Run the batch job only when 'tandem batch' is called.")
  private boolean noSchedule;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    try (ServiceGroup services = ServiceRunner.createGroup(operations)) {
      services.requireNoLocalServer();
      ServerEndpoint endpoint = ServerEndpoint.resolve(workspace, port);
      services.hostKafka();
      List<String> commandLine = buildChildCommandLine();
      services.buildMissingBatchView(commandLine, !noSchedule);
      services.startSpeedLayer();
      if (!noSchedule) {
        services.startScheduler(commandLine);
      }
      return ServiceRunner.runUntilStopped(
          services,
          console,
          "Tandem is serving " + operations.getProject().plan().name(),
          services.startServer(endpoint));
    }
  }

  /** Returns a command line that runs this CLI at low priority, with this JVM's options. */
  private static List<String> buildChildCommandLine() {
    List<String> command =
        new ArrayList<>(
            List.of("nice", Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.add(Main.class.getName());
    return command;
  }
}
