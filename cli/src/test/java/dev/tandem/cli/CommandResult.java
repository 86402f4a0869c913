package dev.tandem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;

/** The exit status and output of a command that ran in this process. */
public record CommandResult(int status, String out, String err) {
  public static CommandResult run(Path project, String command, Object... arguments) {
    return runWithEnvironment(Map.of(), project, command, arguments);
  }

  public static CommandResult runWithEnvironment(
      Map<String, String> environment, Path project, String command, Object... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    String[] all =
        Stream.concat(Stream.of(command, "-C", project), Arrays.stream(arguments))
            .map(String::valueOf)
            .toArray(String[]::new);
    int status =
        Main.run(
            all, environment, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
    return new CommandResult(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Runs a command, asserts that it succeeds, and returns its standard output. */
  public static String runSuccessfully(Path project, String command, Object... arguments) {
    CommandResult result = run(project, command, arguments);
    assertThat(result.status()).as(result.err()).isZero();
    return result.out();
  }

  /** Copies an example's definition into {@code directory}, and returns the example's directory. */
  public static Path copyExample(String name, Path directory) throws IOException {
    Files.copy(Path.of("../examples", name, "tandem.yaml"), directory.resolve("tandem.yaml"));
    return Path.of("../examples", name).toAbsolutePath();
  }
}
