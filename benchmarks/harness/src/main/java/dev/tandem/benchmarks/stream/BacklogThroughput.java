package dev.tandem.benchmarks.stream;

import dev.tandem.benchmarks.process.CheckedRunnable;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.workload.Values;
import dev.tandem.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Measures a running stream processor on a backlog that becomes visible atomically, so that no
 * producer competes for CPU.
 */
public final class BacklogThroughput {
  /** Events before this timestamp warm up the processor and are not measured. */
  public static final long WARM_UP_END = Workload.getMidnight(0) + Duration.ofHours(6).toMillis();

  private BacklogThroughput() {}

  /** The expected output of a processor that has consumed all events before a timestamp. */
  public interface ExpectedOutput {
    /** Returns a check that throws {@link Values.Mismatch} until the output is as expected. */
    CheckedRunnable createCheck(long time) throws Exception;
  }

  /** Returns the cost per event, including the broker's CPU time. */
  public static Cost measure(
      BrokerProcess broker,
      WorkloadProducer producer,
      ServiceProcess processor,
      long end,
      ExpectedOutput expectedOutput)
      throws Exception {
    measureUntil(broker, producer, processor, WARM_UP_END, expectedOutput);
    return measureUntil(broker, producer, processor, end, expectedOutput);
  }

  private static Cost measureUntil(
      BrokerProcess broker,
      WorkloadProducer producer,
      ServiceProcess processor,
      long end,
      ExpectedOutput expectedOutput)
      throws Exception {
    long previousRecordCount = producer.getRecordCount();
    producer.writeUncommitted(end);
    CheckedRunnable check = expectedOutput.createCheck(end);
    Cost brokerBefore = broker.service().sampleUsage();
    Cost before = processor.sampleUsage();
    producer.commitTransaction();
    AtomicReference<String> difference = new AtomicReference<>("");
    try {
      processor.waitUntil(() -> {
        try {
          check.run();
          return true;
        } catch (Values.Mismatch e) {
          difference.set(e.toString());
          return false;
        }
      });
    } catch (IllegalStateException e) {
      throw new IllegalStateException(e.getMessage() + " " + difference.get(), e);
    }
    return processor
        .sampleUsage()
        .subtract(before)
        .addCpuOf(broker.service().sampleUsage().subtract(brokerBefore))
        .divideBy(producer.getRecordCount() - previousRecordCount);
  }
}
