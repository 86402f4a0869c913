package dev.tandem.benchmarks.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.benchmarks.peer.RepartitioningTopology;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.workload.Payment;
import dev.tandem.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.FutureTask;

/**
 * Sends events at a constant rate, interleaved with probe events, and measures the latency until
 * each probe is visible.
 */
public final class LatencyProber {
  /** The event time of every probe. Each probe has a unique card. */
  public static final long TIME = Workload.getMidnight(Workload.DAYS);

  private static final long PROBE_INTERVAL_NANOS = Duration.ofMillis(20).toNanos();
  private static final int MAX_POLLED_CARDS = 16;
  private static final int WARM_UPS = 3;

  private final WorkloadProducer producer;
  private final ServiceProcess processor;
  private final VisibilityCheck visibilityCheck;
  private final ConcurrentSkipListMap<String, Long> pending = new ConcurrentSkipListMap<>();
  private int probeCount;

  /** Returns the cards that are now visible, given the pending {@code cards}. */
  public interface VisibilityCheck {
    List<String> findVisible(List<String> cards) throws Exception;
  }

  /** Latencies in seconds, and the achieved rate in events per second. */
  public record Result(double p50, double p99, double rate) {}

  public LatencyProber(
      WorkloadProducer producer, ServiceProcess processor, VisibilityCheck visibilityCheck) {
    this.producer = producer;
    this.processor = processor;
    this.visibilityCheck = visibilityCheck;
  }

  /** Waits until the processor runs, warms it up, and then measures. */
  public Result measure(double rate, Duration duration) throws Exception {
    int warmUps = probeCount == 0 ? WARM_UPS : 1;
    run(0, Duration.ofMillis(1));
    // The JIT also needs time to recompile the broker and the producer for small batches.
    for (int left = warmUps; left > 0; left--) {
      run(rate, duration);
    }
    return run(rate, duration);
  }

  private Result run(double rate, Duration duration) throws Exception {
    // Generate events up front: the producer shares the cores with the measured process.
    Iterator<byte[]> events =
        producer.takeNextEvents((long) (rate * duration.toMillis() / 1000) + 1).iterator();
    // Collect now: a GC pause during the measurement would count as processor latency.
    System.gc();
    FutureTask<Double> sending = new FutureTask<>(() -> send(events, rate, duration));
    Thread.ofPlatform().daemon().start(sending);
    List<Double> latencies = new ArrayList<>();
    try {
      processor.waitUntil(
          Duration.ofMillis(3),
          () -> {
            List<String> polledCards = pending.keySet().stream().limit(MAX_POLLED_CARDS).toList();
            for (String card :
                polledCards.isEmpty() ? polledCards : visibilityCheck.findVisible(polledCards)) {
              Long sent = pending.remove(card);
              if (sent != null) {
                latencies.add((System.nanoTime() - sent) / 1e9);
              }
            }
            return sending.isDone() && pending.isEmpty();
          });
    } finally {
      sending.cancel(true);
    }
    double achievedRate = sending.get();
    latencies.sort(Comparator.naturalOrder());
    return new Result(
        latencies.get(latencies.size() / 2),
        latencies.get(latencies.size() * 99 / 100),
        achievedRate);
  }

  private double send(Iterator<byte[]> events, double rate, Duration duration)
      throws InterruptedException {
    long start = System.nanoTime();
    long sent = 0;
    long nextProbe = 0;
    for (long now = 0; now < duration.toNanos(); now = System.nanoTime() - start) {
      if (now >= nextProbe) {
        // Fixed-width IDs, so that the oldest probe sorts first.
        String card = RepartitioningTopology.PROBE + (1_000_000 + probeCount++);
        pending.put(card, System.nanoTime());
        producer.send(new Payment(card, card, "none", 1, TIME).toJson().getBytes(UTF_8));
        nextProbe += PROBE_INTERVAL_NANOS;
      } else if (sent < rate * now / 1e9 && events.hasNext()) {
        producer.send(events.next());
        sent++;
      } else {
        Thread.sleep(1);
      }
    }
    return sent * 1e9 / duration.toNanos();
  }
}
