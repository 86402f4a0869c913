package dev.tandem.kafka;

import static dev.tandem.kafka.SharedBroker.awaitBroker;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GroupMembershipTest {
  @RegisterExtension static final SharedBroker BROKER = new SharedBroker();

  @Test
  void electsOneLeaderAndFailsOverWhenItLeaves() throws Exception {
    BROKER.createTopic("election", 3);
    List<GroupMembership> members = new ArrayList<>();
    try {
      for (int index = 0; index < 3; index++) {
        members.add(new GroupMembership(BROKER.getClientFactory(), "electors", "election"));
      }
      while (!members.isEmpty()) {
        // The condition must hold for longer than a heartbeat interval, so no rebalance is pending.
        awaitBroker()
            .during(Duration.ofMillis(1_500))
            .until(() ->
                countMembers("electors") == members.size() && listLeaders(members).size() == 1);
        GroupMembership leader = listLeaders(members).getFirst();
        members.remove(leader);
        leader.close();
        assertThat(leader.isLeader()).isFalse();
      }
      awaitBroker().until(() -> countMembers("electors") == 0);
    } finally {
      members.forEach(GroupMembership::close);
    }
  }

  @Test
  void electsNoLeaderUntilTheTopicExists() throws Exception {
    KafkaClientFactory kafka =
        new KafkaClientFactory(
            BROKER.getClientFactory().servers(), Map.of("metadata.max.age.ms", "200"), null);
    try (GroupMembership member = new GroupMembership(kafka, "early", "later")) {
      awaitBroker().until(() -> countMembers("early") == 1);
      assertThat(member.isLeader()).isFalse();

      BROKER.createTopic("later", 1);
      awaitBroker().until(member::isLeader);
    }
  }

  private static int countMembers(String group) {
    return BROKER.getTopicAdmin().getDeploymentAdmin().countMembers(group);
  }

  private static List<GroupMembership> listLeaders(List<GroupMembership> members) {
    return members.stream().filter(GroupMembership::isLeader).toList();
  }
}
