package dev.tandem.features.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class PeriodicTaskTest {
  private static final Duration SHORT_INTERVAL = Duration.ofMillis(1);
  private static final Duration LONG_INTERVAL = Duration.ofDays(1);

  private final AtomicInteger runCount = new AtomicInteger();
  private final CompletableFuture<Thread> taskThread = new CompletableFuture<>();

  @Test
  void runsAtOnceOnANamedDaemonThreadAndClosesDuringTheInterval() {
    try (var _ = new PeriodicTask("periodic", LONG_INTERVAL, this::recordRun)) {
      assertThat(taskThread.join().getName()).isEqualTo("periodic");
      assertThat(taskThread.join().isDaemon()).isTrue();
    }
    assertThat(taskThread.join().isAlive()).isFalse();
    assertThat(runCount).hasValue(1);
  }

  @Test
  void runsAgainAfterAnException() {
    Runnable task =
        () -> {
          if (runCount.incrementAndGet() == 1) {
            throw new IllegalStateException("injected");
          }
        };
    try (var _ = new PeriodicTask("periodic", SHORT_INTERVAL, task)) {
      await().until(() -> runCount.get() >= 3);
    }
  }

  @Test
  void errorReachesTheUncaughtExceptionHandlerAndEndsTheTask() throws InterruptedException {
    CompletableFuture<Throwable> uncaught = new CompletableFuture<>();
    Error error = new OutOfMemoryError("injected");
    Runnable task =
        () -> {
          Thread.currentThread()
              .setUncaughtExceptionHandler((_, cause) -> uncaught.complete(cause));
          recordRun();
          throw error;
        };
    try (var _ = new PeriodicTask("periodic", SHORT_INTERVAL, task)) {
      taskThread.join().join();
    }
    assertThat(uncaught).isCompletedWithValue(error);
    assertThat(runCount).hasValue(1);
  }

  @Test
  void closeWaitsForTheCurrentRunAndStartsNoOther() throws InterruptedException {
    CompletableFuture<Void> release = new CompletableFuture<>();
    PeriodicTask periodic =
        new PeriodicTask(
            "periodic",
            SHORT_INTERVAL,
            () -> {
              recordRun();
              release.join();
            });
    taskThread.join();
    Thread closer = Thread.ofPlatform().daemon().start(periodic::close);
    await().until(() -> closer.getState() == Thread.State.WAITING);

    release.complete(null);
    closer.join();
    assertThat(taskThread.join().isAlive()).isFalse();
    assertThat(runCount).hasValue(1);
  }

  @Test
  void interruptEndsABlockedRun() throws InterruptedException {
    PeriodicTask periodic =
        new PeriodicTask("periodic", SHORT_INTERVAL, this::blockUntilInterrupted);
    Thread thread = taskThread.join();

    periodic.interrupt();
    thread.join();
    assertThat(runCount).hasValue(1);
  }

  @Test
  void interruptedCloseInterruptsTheRunAndKeepsTheInterruptStatus() {
    PeriodicTask periodic =
        new PeriodicTask("periodic", SHORT_INTERVAL, this::blockUntilInterrupted);
    Thread thread = taskThread.join();

    Thread.currentThread().interrupt();
    periodic.close();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(thread.isAlive()).isFalse();
  }

  private void recordRun() {
    runCount.incrementAndGet();
    taskThread.complete(Thread.currentThread());
  }

  private void blockUntilInterrupted() {
    recordRun();
    Polling.sleep(LONG_INTERVAL);
  }
}
