package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.runtime.Workspace;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The entry point. Parses the arguments, runs the command, and turns a failure into one message and
 * an exit status.
 */
@Command(
    name = "tandem",
    description =
        "A feature platform: define a feature once, then serve it live and train on the same"
            + " values.",
    synopsisSubcommandLabel = "COMMAND",
    footer = "%nExit status: 0 done, 1 a check or the run failed, 2 a wrong call or definition.")
public final class Main {
  @SuppressWarnings("UnusedVariable") // Picocli reads it.
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  private boolean help;

  @Option(
      names = "-C",
      paramLabel = "DIR",
      scope = CommandLine.ScopeType.INHERIT,
      description = "The project's directory (default: the current one).")
  private Path directory = Path.of("");

  @Option(
      names = "--json",
      scope = CommandLine.ScopeType.INHERIT,
      description = "Print the result as JSON.")
  private boolean json;

  private Main() {}

  /**
   * Returns only the command that {@code arguments} name, or all if they name none. Reflecting on
   * every command's options would be much of a quick command's run time.
   */
  private static List<Class<?>> selectCommands(String[] arguments) {
    List<Class<?>> all =
        List.of(
            DemoCommand.class,
            InitCommand.class,
            ValidateCommand.class,
            UpCommand.class,
            ImportCommand.class,
            SendCommand.class,
            BatchCommand.class,
            TrainingSetCommand.class,
            GetCommand.class,
            ParityCommand.class,
            FreshnessCommand.class,
            AlertsCommand.class,
            QuarantineCommand.class,
            RunsCommand.class,
            PlanCommand.class,
            ApplyCommand.class,
            RollbackCommand.class,
            ForgetCommand.class,
            ClaimCommand.class,
            StatusCommand.class,
            SpeedCommand.class,
            ServeCommand.class,
            MqttCommand.class,
            CompletionCommand.class);
    String commandName =
        arguments.length > 2 && arguments[0].equals("-C")
            ? arguments[2]
            : arguments.length > 0 ? arguments[0] : "";
    return all.stream()
        .filter(command ->
            command != CompletionCommand.class
                && command
                    .getSimpleName()
                    .equalsIgnoreCase(commandName.replace("-", "") + "Command")
                && command.getAnnotation(Command.class).name().equals(commandName))
        .findFirst()
        .<List<Class<?>>>map(List::of)
        .orElse(all);
  }

  public static void main(String[] arguments) {
    ShutdownManager.exitOnUncaughtError((thread, error) ->
        System.err.println(
            describeUnexpectedFailure(
                "Thread '" + thread.getName() + "' failed, so Tandem exits", error)));
    ShutdownManager.exit(run(arguments));
  }

  static int run(String[] arguments) {
    // Kafka converts the case of setting names in the default locale, where "I" need not give "i".
    Locale.setDefault(Locale.US);
    return run(
        arguments,
        System.getenv(),
        new PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.out), true, UTF_8),
        new PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.err), true, UTF_8));
  }

  static int run(
      String[] arguments, Map<String, String> environment, PrintStream out, PrintStream err) {
    // Picocli would otherwise open every jar in search of Groovy.
    System.setProperty("picocli.disable.closures", "true");
    Main main = new Main();
    CommandLine commandLine = new CommandLine(main);
    selectCommands(arguments).forEach(commandLine::addSubcommand);
    return commandLine
        .setOut(new PrintWriter(out, true, UTF_8))
        .setErr(new PrintWriter(err, true, UTF_8))
        .setExpandAtFiles(false)
        .setParameterExceptionHandler((failure, _) -> {
          err.println(failure.getMessage());
          CommandLine.UnmatchedArgumentException.printSuggestions(
              failure, failure.getCommandLine().getErr());
          err.println(
              "See '" + failure.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
          return ExitStatus.USAGE;
        })
        .setExecutionStrategy(
            parsed -> main.execute(parsed, environment, new Console(out, err, main.json)))
        .execute(arguments);
  }

  private int execute(
      CommandLine.ParseResult parsed, Map<String, String> environment, Console console) {
    if (CommandLine.printHelpIfRequested(parsed)) {
      return ExitStatus.SUCCESS;
    }
    if (!parsed.hasSubcommand()) {
      parsed.commandSpec().commandLine().usage(parsed.commandSpec().commandLine().getErr());
      return ExitStatus.USAGE;
    }
    CommandLine.Model.CommandSpec command = parsed.subcommand().commandSpec();
    try {
      return ((Subcommand) command.userObject())
          .run(new Workspace(directory, command.name(), environment), console);
    } catch (Exception | Error e) {
      // Hadoop reports a full disk as an Error.
      TandemException typedFailure = TandemException.find(e).orElse(null);
      console.printError(
          typedFailure != null
              ? String.valueOf(typedFailure.getMessage())
              : describeUnexpectedFailure("The command failed", e));
      return ExitStatus.of(typedFailure == null ? ErrorCode.INTERNAL : typedFailure.getCode());
    }
  }

  private static String describeUnexpectedFailure(String summary, Throwable failure) {
    Throwable root = TandemException.streamCauses(failure).reduce(failure, (_, cause) -> cause);
    String rootMessage = root.toString().lines().findFirst().orElse("");
    String advice =
        root instanceof OutOfMemoryError
            ? " Give Java more memory, as in TANDEM_JAVA_OPTIONS=-Xmx8g."
            : root instanceof IOException
                ? " Check the path, its permissions and the free space."
                : "";
    return Workspace.findLogFile()
        .map(log -> {
          LoggerFactory.getLogger(Main.class).error(summary, failure);
          return summary + ": " + rootMessage + "." + advice + " Details are in " + log + ".";
        })
        .orElse(summary + ": " + rootMessage + "." + advice);
  }
}
