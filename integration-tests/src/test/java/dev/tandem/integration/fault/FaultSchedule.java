package dev.tandem.integration.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** The names of the faults to run, in order. */
record FaultSchedule(List<String> names) {
  private static final int MAX_UNSPLIT_FAULT_COUNT = 15;
  private static final List<Fault<?>> KINDS =
      Stream.<Fault<?>>concat(
              Fault.DISTRIBUTED_FAULTS.stream(), Fault.SINGLE_PROCESS_FAULTS.stream())
          .toList();

  /**
   * Returns the default schedule: a few faults of each family, and a batch job killed at one step.
   */
  static FaultSchedule createDefault(Random random) {
    PublishingStep[] steps = PublishingStep.values();
    return shuffleNames(
        List.of(
            "speed-killed",
            "speed-paused",
            "server-state-deleted",
            "broker-killed",
            "batch-killed-" + steps[random.nextInt(steps.length)].getLabel(),
            "view-half-copied",
            "server-disk-full",
            "transactions-aborted",
            "transaction-left-open",
            "keyless-producer",
            "partition-added",
            "retention-passes-archive",
            "up-killed"),
        random);
  }

  /**
   * Returns {@code count} faults: every kind twice if {@code count} allows, and the rest by weight.
   */
  static FaultSchedule createWeighted(int count, Random random) {
    List<String> names = new ArrayList<>();
    for (int round = 0; round < 2; round++) {
      names.addAll(shuffleNames(KINDS.stream().map(Fault::name).toList(), random).names());
    }
    List<String> weighted =
        KINDS.stream()
            .flatMap(kind -> Collections.nCopies(kind.weight(), kind.name()).stream())
            .toList();
    while (names.size() < count) {
      names.add(weighted.get(random.nextInt(weighted.size())));
    }
    return shuffleNames(names.subList(0, count), random);
  }

  /** Parses a comma-separated list of fault kinds. */
  static FaultSchedule parseKinds(String list) {
    List<String> names = List.of(list.split(",", -1));
    assertThat(listKinds()).containsAll(names);
    return new FaultSchedule(names);
  }

  static List<String> listKinds() {
    return KINDS.stream().map(Fault::name).toList();
  }

  /**
   * Splits the distributed faults between two systems; a short schedule leaves the second empty.
   * The first gets the lake faults and every third weighted fault, so that those run against many
   * batch views.
   */
  List<FaultSchedule> splitDistributedFaults() {
    List<String> first = new ArrayList<>();
    List<String> second = new ArrayList<>();
    int weightedCount = 0;
    for (Fault<DistributedSystem> fault : selectFaults(Fault.DISTRIBUTED_FAULTS)) {
      boolean isFirst =
          names.size() <= MAX_UNSPLIT_FAULT_COUNT
              || Fault.LAKE_FAULTS.contains(fault)
              || (fault.weight() > 0 && weightedCount++ % 3 == 0);
      (isFirst ? first : second).add(fault.name());
    }
    // A burst leaves a large lake, which would slow every later fault.
    first.sort(Comparator.comparing(Fault.BURST::equals));
    return List.of(new FaultSchedule(first), new FaultSchedule(second));
  }

  /** Returns the scheduled faults that are in {@code kinds}, in schedule order. */
  <S extends SystemUnderTest> List<Fault<S>> selectFaults(List<Fault<S>> kinds) {
    return names.stream()
        .flatMap(name -> kinds.stream().filter(kind -> kind.name().equals(name)))
        .toList();
  }

  private static FaultSchedule shuffleNames(List<String> names, Random random) {
    List<String> order = new ArrayList<>(names);
    Collections.shuffle(order, random);
    return new FaultSchedule(List.copyOf(order));
  }
}
