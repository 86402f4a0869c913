package dev.tandem.cli;

import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ServiceGroup;
import dev.tandem.runtime.Workspace;
import picocli.CommandLine.Command;

/** {@code tandem speed}: runs the speed layer. */
@Command(name = "speed", description = "Run the speed layer alone, on the Kafka in TANDEM_KAFKA.")
final class SpeedCommand implements Subcommand {
  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    try (ServiceGroup services = ServiceRunner.createGroup(operations)) {
      services.startSpeedLayer();
      return ServiceRunner.runUntilStopped(
          services,
          console,
          "The speed layer of " + operations.getProject().plan().name() + " is running",
          null);
    }
  }
}
