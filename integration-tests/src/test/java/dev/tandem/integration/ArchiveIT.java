package dev.tandem.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.runtime.TandemClient;
import dev.tandem.storage.Settings;
import dev.tandem.storage.io.LocalFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the demo and the shell completion from the built archive. */
class ArchiveIT {
  @TempDir Path directory;

  @Test
  void theDemoPrintsItsScenarioAndKeepsServing() throws Exception {
    UnpackedArchive archive =
        UnpackedArchive.unpack(LocalFiles.createDirectories(directory.resolve("a directory")));
    try (ChildProcess demo =
        archive
            .startCommand(directory, Map.of("TANDEM_KAFKA", "127.0.0.1:1"), "demo", "--port", "0")
            .awaitOutput(ChildProcess.READY_MESSAGE)) {
      assertThat(demo.readOutput())
          .contains("impossible_travel true   <- caught", "Parity holds")
          .doesNotContain("Exception", "WARN");
      List<String> totalAndSpeedCounts =
          Pattern.compile("uses_1d (\\d+) = batch (\\d+) \\+ speed (\\d+)")
              .matcher(demo.readOutput())
              .results()
              .map(match -> match.group(1) + " " + match.group(3))
              .toList();
      int historyCount = Integer.parseInt(totalAndSpeedCounts.getFirst().replace(" 0", ""));
      assertThat(totalAndSpeedCounts)
          .containsExactly(
              historyCount + " 0",
              (historyCount + 2) + " 2",
              (historyCount + 3) + " 3",
              (historyCount + 3) + " 0");
      String url = demo.readOutput().replaceFirst("(?s).*curl '([^']+)'.*", "$1");
      assertThat(new String(new TandemClient(url, new Settings(Map.of())).get(""), UTF_8))
          .contains("\"last_country\":\"BR\"");
      assertThat(demo.stop()).isZero();
    }

    assertThat(
            ChildProcess.startProgram(
                    directory,
                    Map.of(
                        "PATH",
                        archive.home().resolve("bin") + ":" + System.getenv("PATH"),
                        "JAVA_HOME",
                        System.getProperty("java.home")),
                    List.of(
                        "bash",
                        "-c",
                        "source \"$0\"; COMP_WORDS=(tandem train); COMP_CWORD=1; COMP_LINE='tandem"
                            + " train'; _complete_tandem 2>/dev/null; echo \"${COMPREPLY[@]}\"",
                        archive.home().resolve("completion/tandem.bash").toString()))
                .awaitSuccess())
        .isEqualToIgnoringWhitespace("training-set");
  }
}
