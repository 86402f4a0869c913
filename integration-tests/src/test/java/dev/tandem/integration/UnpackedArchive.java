package dev.tandem.integration;

import dev.tandem.storage.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The built archive, unpacked outside the checkout. */
record UnpackedArchive(Path home) {
  static UnpackedArchive unpack(Path directory) throws Exception {
    ChildProcess.startProgram(
            directory,
            Map.of(),
            List.of("tar", "xf", Path.of("../cli/target/tandem.tar").toAbsolutePath().toString()))
        .awaitSuccess();
    return new UnpackedArchive(directory.resolve("tandem"));
  }

  ChildProcess startCommand(Path project, Map<String, String> settings, String... arguments)
      throws IOException {
    Map<String, String> environment = new HashMap<>(settings);
    environment.putAll(
        Map.of(
            "JAVA_HOME",
            System.getProperty("java.home"),
            "TANDEM_JAVA_OPTIONS",
            "-XX:TieredStopAtLevel=1"));
    return ChildProcess.startProgram(
        project,
        environment,
        Stream.concat(Stream.of(home.resolve("bin/tandem").toString()), Stream.of(arguments))
            .toList());
  }

  /**
   * Simulates a Spark installation with Delta in {@code directory}: links the archive's jars,
   * except those that the job jar bundles.
   */
  Path createSparkHome(Path directory) throws IOException {
    for (Path jar : LocalFiles.list(home.resolve("lib"))) {
      if (jar.getFileName()
          .toString()
          .matches(
              "(?!dev.tandem|.*(kafka|snakeyaml-engine|hash4j|datadoghq|fastcsv|vertx|picocli|jspecify|lettuce|micrometer)).*\\.jar")) {
        Files.createSymbolicLink(
            LocalFiles.createDirectories(directory.resolve("jars")).resolve(jar.getFileName()),
            jar);
      }
    }
    Files.createFile(directory.resolve("RELEASE"));
    return directory;
  }
}
