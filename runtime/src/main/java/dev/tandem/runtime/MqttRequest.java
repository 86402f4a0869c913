package dev.tandem.runtime;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Source;
import dev.tandem.mqtt.MqttBridge;
import dev.tandem.storage.Project;
import dev.tandem.storage.Settings;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of {@link ServiceGroup#startMqttBridge}.
 *
 * @param source a source of the active definition, whose topic receives the messages
 * @param filter an MQTT topic or topic filter
 * @param clientId the MQTT session's id; null for {@link #getDefaultClientId}
 * @param topicColumn a field in which each message gets its MQTT topic; null for none
 */
public record MqttRequest(
    Source source, String filter, @Nullable String clientId, @Nullable String topicColumn) {
  /** Returns an id that is the same after a restart, so that the broker resumes the session. */
  public static String getDefaultClientId(Project project, Source source, String filter) {
    return String.join(
        "-",
        "tandem",
        project.getNamespace(),
        source.name(),
        Integer.toHexString(filter.hashCode()));
  }

  /**
   * Returns the subscription at the broker in {@code settings}.
   *
   * @throws UsageException if no broker is set, or another environment's bridge could duplicate
   *     events
   */
  MqttBridge.Subscription toSubscription(Project project, Settings settings) {
    URI broker =
        settings
            .findUri("mqtt")
            .orElseThrow(() ->
                new UsageException(
                    "The bridge needs an MQTT broker. Set TANDEM_MQTT to its address, such as"
                        + " mqtt://localhost:1883."));
    if (project.environment() != null && clientId == null && source.id().isEmpty()) {
      throw new UsageException(
          "All environments share the topic "
              + source.topic()
              + ", and its source has no 'id', so a second bridge would make each message count"
              + " twice. If no other environment runs this bridge, pass --client-id.");
    }
    return new MqttBridge.Subscription(
        broker,
        filter,
        clientId != null ? clientId : getDefaultClientId(project, source, filter),
        topicColumn);
  }
}
