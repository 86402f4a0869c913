package dev.tandem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.runtime.MqttRequest;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import dev.tandem.storage.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the {@code environment} setting separates topic names and client ids. */
class EnvironmentTest {
  @TempDir Path directory;

  @Test
  void theDefaultEnvironmentKeepsTheDocumentedNames() throws IOException {
    Project project = CardProject.create(directory, "shop").openWorkspace().openProject();
    assertThat(listNames(project))
        .containsExactly(
            "shop.speed." + project.plan().computeFingerprint() + ".0",
            "shop.tandem-alerts",
            "shop.tandem-alert-state",
            "tandem-shop-payments-61");
  }

  @ParameterizedTest
  @ValueSource(strings = {"staging", "speed", "tandem-alerts"})
  void anEnvironmentsNamesMatchNoPrefixOfTheDefaultOne(String environment) throws IOException {
    Project project =
        CardProject.create(directory, "shop", "environment = " + environment)
            .openWorkspace()
            .openProject();
    assertThat(listNames(project))
        .allMatch(name -> name.contains("shop.env." + environment))
        .noneMatch(name -> name.matches("(shop\\.speed\\.|shop\\.tandem-alert|tandem-shop-).*"));
    assertThat(project.plan().getSource("payments").topic()).isEqualTo("shop.payments");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a.speed", "a:b", "../a", "Staging", "a_b"})
  void aNameThatCouldCollideIsRefused(String environment) throws IOException {
    CommandResult result =
        CardProject.create(directory, "shop", "environment = " + environment).tryRun("validate");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("'environment' is '" + environment + "'");
  }

  @Test
  void aSecondMqttBridgeForASourceWithNoIdIsRefused() throws IOException {
    CommandResult result =
        CardProject.create(
                directory,
                "shop",
                "environment = staging",
                "mqtt = mqtt://127.0.0.1:" + HttpApi.findFreePort(HttpSecurity.LOCAL, 0))
            .tryRun("mqtt", "a");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("count twice", "--client-id");
  }

  private static List<String> listNames(Project project) {
    return List.of(
        project.getSpeedName(),
        project.getAlertsTopic(),
        project.getAlertStateTopic(),
        MqttRequest.getDefaultClientId(project, project.plan().getSource("payments"), "a"));
  }
}
