package dev.tandem.integration.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.LocalFiles;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Injects faults into real processes under load. docs/guarantees.md lists the options. */
@EnabledOnOs(OS.LINUX)
class FaultsIT {
  private static final Path OUTPUT_DIRECTORY = Path.of("target/faults").toAbsolutePath();

  /**
   * Failsafe redirects System.out and System.err to a file, but shows direct writes to the
   * descriptor.
   */
  private static final PrintStream TERMINAL =
      new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

  private final long seed = Long.getLong("faults.seed", 1);
  private final Random random = new Random(seed);
  private final FaultReport report = new FaultReport(OUTPUT_DIRECTORY.resolve("report.md"), seed);
  private final Set<SystemUnderTest> runningSystems = ConcurrentHashMap.newKeySet();

  @Test
  void everyAcknowledgedEventCountsOnceAndNoLookupIsSilentlyWrong()
      throws InterruptedException, ExecutionException {
    FaultSchedule schedule = createSchedule();
    LocalFiles.delete(OUTPUT_DIRECTORY);
    // A paused child process would otherwise never exit after an interrupted run.
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> runningSystems.forEach(SystemUnderTest::close)));
    Project scratch =
        Project.createLocal(
            DefinitionCompiler.compile(Ledger.formatDefinition("entries")),
            OUTPUT_DIRECTORY.resolve("spark"));
    try (SparkRuntime sparkRuntime = SparkRuntime.createLocal(scratch, _ -> {});
        ExecutorService threads = Executors.newCachedThreadPool()) {
      for (Future<?> task : threads.invokeAll(createParallelTasks(schedule, sparkRuntime))) {
        task.get();
      }
    } finally {
      TERMINAL.println(report);
    }
    assertThat(report.getFailures()).isEmpty();
    assertThat(report.countSuccesses()).isEqualTo(schedule.names().size());
  }

  private FaultSchedule createSchedule() {
    String kinds = System.getProperty("faults.kinds");
    Integer count = Integer.getInteger("faults");
    return kinds != null
        ? FaultSchedule.parseKinds(kinds)
        : count != null
            ? FaultSchedule.createWeighted(count, random)
            : FaultSchedule.createDefault(random);
  }

  /** Returns two tasks to run in parallel: one uses the CPU while the other waits for timeouts. */
  private List<Callable<Object>> createParallelTasks(
      FaultSchedule schedule, SparkRuntime sparkRuntime) {
    BiFunction<Path, Long, DistributedSystem> systemFactory =
        (directory, systemSeed) -> new DistributedSystem(directory, systemSeed, sparkRuntime);
    List<FaultSchedule> schedules = schedule.splitDistributedFaults();
    Runnable first =
        createSequentialTask(
            "first", schedules.getFirst().selectFaults(Fault.DISTRIBUTED_FAULTS), systemFactory);
    Runnable second =
        createSequentialTask(
            "second", schedules.getLast().selectFaults(Fault.DISTRIBUTED_FAULTS), systemFactory);
    Runnable up =
        createSequentialTask(
            "up",
            schedule.selectFaults(Fault.SINGLE_PROCESS_FAULTS),
            (directory, systemSeed) ->
                new SingleProcessSystem(directory, systemSeed, sparkRuntime));
    return List.of(
        Executors.callable(first),
        Executors.callable(() -> {
          second.run();
          up.run();
        }));
  }

  /**
   * Returns a task that runs {@code faults} on one system. After a failure, a new system runs the
   * rest.
   */
  private <S extends SystemUnderTest> Runnable createSequentialTask(
      String name, List<Fault<S>> faults, BiFunction<Path, Long, S> systemFactory) {
    Random seeds = new Random(random.nextLong());
    return () -> {
      Queue<Fault<S>> remainingFaults = new ArrayDeque<>(faults);
      for (int attempt = 1; !remainingFaults.isEmpty(); attempt++) {
        runOnSystem(
            systemFactory.apply(OUTPUT_DIRECTORY.resolve(name + "-" + attempt), seeds.nextLong()),
            remainingFaults);
      }
    };
  }

  /** Runs faults until one fails or none is left. A failure preserves the system's directory. */
  private <S extends SystemUnderTest> void runOnSystem(S system, Queue<Fault<S>> remainingFaults) {
    runningSystems.add(system);
    try (system) {
      system.start();
      boolean allPassed = injectFaults(system, remainingFaults);
      report.addTotals(system);
      if (!allPassed) {
        return;
      }
      // The batch layer must also have counted every event exactly once.
      system.awaitBatchView(system.runBatch());
      system.verifyLookups();
      system.assertDoubleCountIsDetected();
    } finally {
      runningSystems.remove(system);
    }
    LocalFiles.delete(system.directory);
  }

  /** Returns false at the first fault that fails. */
  private <S extends SystemUnderTest> boolean injectFaults(
      S system, Queue<Fault<S>> remainingFaults) {
    for (Fault<S> fault = remainingFaults.poll(); fault != null; fault = remainingFaults.poll()) {
      Instant start = Instant.now();
      String label = system.directory.getFileName() + " " + fault.name();
      system.lookupMonitor.getAndResetCounts();
      try {
        fault.action().accept(system);
        Duration recovery = system.measureRecovery();
        report.recordSuccess(fault.name(), system.lookupMonitor.getAndResetCounts(), recovery);
        TERMINAL.println(
            label + ": passed in " + Duration.between(start, Instant.now()).toSeconds() + " s");
      } catch (Exception | AssertionError e) {
        TERMINAL.println(label + ": FAILED");
        e.printStackTrace(System.out);
        report.recordFailure(
            fault.name(),
            system.lookupMonitor.getAndResetCounts(),
            e + " Logs are in " + system.directory);
        return false;
      }
    }
    return true;
  }
}
