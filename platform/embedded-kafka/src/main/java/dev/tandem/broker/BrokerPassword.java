package dev.tandem.broker;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;

/** The SASL/PLAIN password of an embedded broker, as broker settings and as client settings. */
public record BrokerPassword(String value) {
  /** Returns a new password of 192 random bits. */
  public static BrokerPassword generate() {
    byte[] bytes = new byte[24];
    new SecureRandom().nextBytes(bytes);
    return new BrokerPassword(HexFormat.of().formatHex(bytes));
  }

  /** Returns the settings that make the client and controller listeners require this password. */
  public Map<String, String> getBrokerSettings() {
    String jaas = formatLogin() + " user_tandem=\"" + value + "\";";
    return Map.of(
        "listener.security.protocol.map", "CLIENTS:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
        "sasl.enabled.mechanisms", "PLAIN",
        "sasl.mechanism.inter.broker.protocol", "PLAIN",
        "sasl.mechanism.controller.protocol", "PLAIN",
        "listener.name.clients.plain.sasl.jaas.config", jaas,
        "listener.name.controller.plain.sasl.jaas.config", jaas);
  }

  /** Returns the settings that make a client present this password. */
  public Map<String, String> getClientSettings() {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config", formatLogin() + ";");
  }

  @Override
  public String toString() {
    return "BrokerPassword[hidden]";
  }

  private String formatLogin() {
    return "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"tandem\""
        + " password=\""
        + value
        + "\"";
  }
}
