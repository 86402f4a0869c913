package dev.tandem.broker;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * Pins the internals that KRaftNode reaches by reflection. EmbeddedKafkaTest tests their effect.
 */
class KRaftNodeTest {
  @Test
  void serverHasTheAccessorsThatTheStartupWorkaroundCalls() throws NoSuchMethodException {
    assertThat(KRaftNode.getAccessor("controller").getGenericReturnType().getTypeName())
        .isEqualTo("scala.Option<kafka.server.ControllerServer>");
    assertThat(KRaftNode.getAccessor("broker").getGenericReturnType().getTypeName())
        .isEqualTo("scala.Option<kafka.server.BrokerServer>");
  }
}
