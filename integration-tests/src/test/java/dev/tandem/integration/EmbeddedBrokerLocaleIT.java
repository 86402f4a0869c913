package dev.tandem.integration;

import static dev.tandem.cli.CardProject.writeEvents;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.cli.CardProject;
import dev.tandem.cli.Main;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The embedded broker in a JVM whose default locale has unusual case mapping. */
class EmbeddedBrokerLocaleIT {
  @TempDir Path directory;

  @Test
  void theEmbeddedBrokerStartsInATurkishLocale() throws Exception {
    Path events = writeEvents(CardProject.create(directory, "p"), "c1", 2);
    assertThat(
            ChildProcess.startJava(
                    directory,
                    System.getProperty("java.class.path"),
                    Map.of(),
                    List.of(
                        "-Duser.language=tr",
                        "-Duser.country=TR",
                        Main.class.getName(),
                        "send",
                        events.toString()))
                .awaitSuccess())
        .contains("Sent 2 records");
  }
}
