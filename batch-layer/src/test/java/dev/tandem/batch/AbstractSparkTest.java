package dev.tandem.batch;

import dev.tandem.batch.spark.SparkRuntime;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Gives each subclass one local Spark runtime for all of its tests. */
abstract class AbstractSparkTest {
  static SparkRuntime sparkRuntime;

  @BeforeAll
  static void startSpark(@TempDir Path stateDirectory) {
    sparkRuntime = BatchFixture.createSparkRuntime(stateDirectory);
  }

  @AfterAll
  static void stopSpark() {
    sparkRuntime.close();
  }
}
