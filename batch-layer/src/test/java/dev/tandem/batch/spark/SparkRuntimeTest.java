package dev.tandem.batch.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.Location;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkRuntimeTest {
  private static final Plan PLAN =
      DefinitionCompiler.compile(
          "{name: t, sources: {s: {time: ts, columns: {ts: timestamp}}}, views: {v: {source: s,"
              + " key: [], features: {n: {agg: count(*), window: lifetime}}}}}");

  // Local tasks run in this JVM, so they can share static latches with the test.
  private static final CountDownLatch WRITER_STARTED = new CountDownLatch(1);
  private static final CountDownLatch SCRATCH_DELETED = new CountDownLatch(1);
  private static final CountDownLatch FILE_WRITTEN = new CountDownLatch(1);

  @Test
  void closeDeletesAScratchDirectoryThatATaskRecreatesAfterItsJobFailed(@TempDir Path state)
      throws InterruptedException {
    Location scratch;
    try (SparkRuntime runtime =
        new SparkRuntime(Project.createLocal(PLAN, state), Map.of("master", "local[2]"), _ -> {})) {
      Location directory = runtime.createScratchDirectory();
      scratch = directory;
      assertThatThrownBy(() ->
              runtime
                  .getContext()
                  .parallelize(List.of(true, false), 2)
                  .foreach(fails -> {
                    if (fails) {
                      await(WRITER_STARTED);
                      throw new IllegalStateException("injected");
                    }
                    WRITER_STARTED.countDown();
                    await(SCRATCH_DELETED);
                    directory.resolve("late.part").create().close();
                    FILE_WRITTEN.countDown();
                  }))
          .isInstanceOf(SparkException.class)
          .hasRootCauseMessage("injected");
      directory.delete();
      SCRATCH_DELETED.countDown();
    }
    await(FILE_WRITTEN);
    assertThat(scratch.exists()).isFalse();
  }

  private static void await(CountDownLatch latch) throws InterruptedException {
    assertThat(latch.await(1, TimeUnit.MINUTES)).isTrue();
  }
}
