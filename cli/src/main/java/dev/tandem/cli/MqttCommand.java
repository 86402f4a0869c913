package dev.tandem.cli;

import dev.tandem.runtime.MqttRequest;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ServiceGroup;
import dev.tandem.runtime.Workspace;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem mqtt}: runs the MQTT bridge. */
@Command(name = "mqtt", description = "Copy an MQTT topic's messages to a source, until stopped.")
final class MqttCommand implements Subcommand {
  @Parameters(
      paramLabel = "[SOURCE=]FILTER",
      description = "An MQTT topic or filter, such as 'freezers/+/reading'.")
  private String filter = "";

  @Option(
      names = "--topic-column",
      paramLabel = "NAME",
      description = "Add each message's MQTT topic to it as this field.")
  private @Nullable String topicColumn;

  @Option(
      names = "--client-id",
      paramLabel = "ID",
      description = "Names the session (default: from the project, the source and the filter).")
  private @Nullable String clientId;

  @Override
  public int run(Workspace workspace, Console console) {
    Operations operations = Operations.open(workspace, console);
    SourceFiles.Argument argument =
        SourceFiles.parseArgument(operations.getProject().loadActiveDeployment().plan(), filter);
    try (ServiceGroup services = ServiceRunner.createGroup(operations)) {
      services.startMqttBridge(
          new MqttRequest(argument.source(), argument.value(), clientId, topicColumn));
      return ServiceRunner.runUntilStopped(
          services,
          console,
          "Copying " + argument.value() + " to " + argument.source().name(),
          null);
    }
  }
}
