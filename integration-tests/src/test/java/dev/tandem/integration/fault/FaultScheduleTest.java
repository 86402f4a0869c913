package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FaultScheduleTest {
  @Test
  void aLongRunInjectsEveryKindAtLeastTwice() {
    FaultSchedule schedule = FaultSchedule.createWeighted(200, new Random(7));
    List<String> assignedNames = new ArrayList<>();
    schedule.splitDistributedFaults().forEach(part -> assignedNames.addAll(part.names()));
    schedule
        .selectFaults(Fault.SINGLE_PROCESS_FAULTS)
        .forEach(fault -> assignedNames.add(fault.name()));
    assertThat(assignedNames).hasSize(200).containsExactlyInAnyOrderElementsOf(schedule.names());
    assertThat(FaultSchedule.listKinds())
        .allMatch(kind -> Collections.frequency(assignedNames, kind) >= 2);
  }

  @Test
  void theSeedDeterminesTheSchedule() {
    assertThat(FaultSchedule.createWeighted(200, new Random(7)))
        .isEqualTo(FaultSchedule.createWeighted(200, new Random(7)))
        .isNotEqualTo(FaultSchedule.createWeighted(200, new Random(8)));
  }
}
