package dev.tandem.cli;

import dev.tandem.features.error.TandemException;
import dev.tandem.runtime.DemoSandbox;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ProgressListener;
import dev.tandem.runtime.ServerEndpoint;
import dev.tandem.runtime.ServiceGroup;
import dev.tandem.runtime.TandemClient;
import dev.tandem.runtime.Workspace;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tandem demo}: runs {@link DemoScenario} in a {@link DemoSandbox}, then keeps serving. */
@Command(
    name = "demo",
    description = "Run the whole system on synthetic card payments, then keep serving.")
final class DemoCommand implements Subcommand {
  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The HTTP port (default: " + ServerEndpoint.DEFAULT_PORT + " if it is free).")
  private @Nullable Integer port;

  @Override
  public int run(Workspace parent, Console console) {
    try (DemoSandbox sandbox = new DemoSandbox(parent)) {
      ServerEndpoint endpoint = resolveEndpoint(sandbox.getWorkspace());
      return runDemo(sandbox.reset(DemoScenario.readDefinition()), endpoint, console);
    }
  }

  private static int runDemo(Workspace workspace, ServerEndpoint endpoint, Console console) {
    Operations operations = Operations.open(workspace, console);
    console.printLine("The demo's features are defined in " + workspace.getDefinitionFile() + ".");
    try (ServiceGroup services = ServiceRunner.createGroup(operations)) {
      services.hostKafka();
      services.startSpeedLayer();
      TandemClient server = services.startServer(endpoint);
      operations.runWithSharedSpark(
          ProgressListener.NONE,
          shared ->
              runSteps(new DemoScenario(workspace, shared, server, console).listSteps(), services));
      if (!services.isStopRequested()) {
        console.printLine(
            "\nOpen the console at "
                + server.url()
                + " in a browser. Look up "
                + PaymentGenerator.FRAUD_CARD
                + " there, or try:\n  curl '"
                + server.url()
                + "/v1/features/card/"
                + PaymentGenerator.FRAUD_CARD
                + "?explain=true'\n");
      }
      return ServiceRunner.runUntilStopped(
          services, console, "The demo keeps serving its features", server);
    }
  }

  private static void runSteps(List<Runnable> steps, ServiceGroup services) {
    try {
      for (Runnable step : steps) {
        if (!services.isStopRequested()) {
          step.run();
        }
      }
    } catch (Exception e) {
      // Spark's shutdown hook makes the running step fail after a signal.
      if (!services.isStopRequested()) {
        throw e;
      }
    }
  }

  private ServerEndpoint resolveEndpoint(Workspace workspace) {
    if (port != null) {
      return ServerEndpoint.resolve(workspace, port);
    }
    try {
      return ServerEndpoint.resolve(workspace, ServerEndpoint.DEFAULT_PORT);
    } catch (TandemException _) {
      return ServerEndpoint.resolve(workspace, 0);
    }
  }
}
