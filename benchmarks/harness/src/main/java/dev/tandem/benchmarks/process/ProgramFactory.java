package dev.tandem.benchmarks.process;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds the command lines of Tandem and its peers in a checkout. */
public final class ProgramFactory {
  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private final Path root;
  private final Path logs;
  private final Path scratch;
  private final double scale;
  private int commandCount;

  public ProgramFactory(Path root, Path logs, Path scratch, double scale) {
    this.root = root;
    this.logs = logs;
    this.scratch = scratch;
    this.scale = scale;
  }

  /** Creates a scratch directory, which is deleted after a successful run without --keep. */
  public Path createDirectory(String name) throws IOException {
    return Files.createTempDirectory(scratch, name + "-");
  }

  /** Scales a load duration: {@code seconds} at scale 1 and above, and shorter below. */
  public Duration scaleDuration(double seconds) {
    return Duration.ofMillis((long) (1000 * seconds * Math.min(1, Math.sqrt(scale))));
  }

  public Program createCommand(String name, Map<String, String> environment, Object... arguments) {
    return new Program(
        Stream.of(arguments)
            .flatMap(
                argument -> argument instanceof List<?> list ? list.stream() : Stream.of(argument))
            .map(String::valueOf)
            .toList(),
        environment,
        logs.resolve(++commandCount + "-" + name + ".log"),
        Duration.ofSeconds((long) (60 + 540 * scale)));
  }

  public Program createTandemCommand(
      String name, Map<String, String> environment, Object... arguments) {
    return createCommand("tandem-" + name, environment, root.resolve("tandem"), List.of(arguments));
  }

  /**
   * Builds the command for a main class of the harness. It uses the parallel collector, which has
   * the best throughput.
   */
  public Program createPeerCommand(Class<?> main, Object... arguments) throws IOException {
    return createPeerCommand("harness", main.getName(), arguments);
  }

  public Program createPeerCommand(String module, String main, Object... arguments)
      throws IOException {
    Path libraries = getTargetDirectory(module).resolve("libraries.classpath");
    String classPath =
        getTargetDirectory(module).resolve("classes")
            + File.pathSeparator
            + Files.readString(libraries).strip();
    return createCommand(
        main.substring(main.lastIndexOf('.') + 1),
        Map.of("CLASSPATH", classPath),
        JAVA,
        "@" + root.resolve("jvm.options"),
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "-XX:+UseParallelGC",
        "-Djava.io.tmpdir=" + scratch,
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        main,
        List.of(arguments));
  }

  /** Builds the command for a main class of the harness, with no libraries or JVM options. */
  public Program createBareJavaCommand(Class<?> main) {
    Path classes = getTargetDirectory("harness").resolve("classes");
    return createCommand(main.getSimpleName(), Map.of(), JAVA, "-cp", classes, main.getName());
  }

  private Path getTargetDirectory(String module) {
    return root.resolve("benchmarks").resolve(module).resolve("target");
  }
}
