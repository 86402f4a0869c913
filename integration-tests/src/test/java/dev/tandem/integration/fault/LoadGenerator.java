package dev.tandem.integration.fault;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Sends fifty new events a second, and duplicates of earlier events that have ids. */
final class LoadGenerator implements AutoCloseable {
  private static final Duration SEND_INTERVAL = Duration.ofMillis(200);
  private static final int EVENTS_PER_INTERVAL = 10;

  private final Ledger ledger;
  private final Consumer<List<LedgerEvent>> sender;
  private final Random random;
  private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> sendTask;
  private boolean paused;

  /** {@code sender} sends events, and acknowledges those that are delivered. */
  LoadGenerator(Ledger ledger, long seed, Consumer<List<LedgerEvent>> sender) {
    this.ledger = ledger;
    this.sender = sender;
    this.random = new Random(seed);
    this.sendTask =
        scheduler.scheduleWithFixedDelay(
            this::sendEvents, 0, SEND_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
  }

  synchronized void pause() {
    paused = true;
  }

  synchronized void resume() {
    paused = false;
  }

  void assertRunning() {
    if (sendTask.isDone()) {
      throw new AssertionError("The load has stopped", sendTask.exceptionNow());
    }
  }

  @Override
  public void close() {
    scheduler.shutdownNow();
    scheduler.close();
  }

  private synchronized void sendEvents() {
    if (paused) {
      return;
    }
    List<LedgerEvent> events = new ArrayList<>(ledger.generateEvents(EVENTS_PER_INTERVAL));
    List<LedgerEvent> earlierEvents = ledger.getEvents(random.nextInt(Ledger.KEY_COUNT));
    if (!earlierEvents.isEmpty()) {
      // One duplicate is sent with its original, and one may be many batch views later.
      LedgerEvent oldEvent = earlierEvents.get(random.nextInt(earlierEvents.size()));
      Stream.of(
              events.getFirst(),
              oldEvent.wasAcknowledgedBefore(Instant.MAX) ? oldEvent : events.getLast())
          .filter(LedgerEvent::hasId)
          .forEach(events::add);
    }
    sender.accept(events);
  }
}
