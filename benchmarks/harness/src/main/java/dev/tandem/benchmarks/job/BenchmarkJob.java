package dev.tandem.benchmarks.job;

import java.util.Locale;

/** The benchmark jobs, in execution order. A job may reuse the project of an earlier job. */
public enum BenchmarkJob {
  TRAINING_ZIPF,
  TRAINING_UNIFORM,
  NIGHTLY,
  LOOKUP,
  TENFOLD,
  SPEED,
  COMMANDS,
  SMALL,
  MANY_FEATURES,
  MANY_VIEWS,
  GLOBAL_KEY,
  LATE,
  MANY_KEYS,
  EACH_LOOKUP,
  FORMATS,
  UPKEEP,
  SERVING,
  EACH_TRAINING;

  /** {@code each-training} starts Spark about 30 times, so it runs only when requested. */
  public boolean isDefault() {
    return this != EACH_TRAINING;
  }

  public void run(BenchmarkContext context) throws Exception {
    switch (this) {
      case TRAINING_ZIPF -> TrainingSetBenchmark.runZipf(context);
      case TRAINING_UNIFORM -> TrainingSetBenchmark.runUniform(context);
      case NIGHTLY -> BatchBenchmark.run(context);
      case LOOKUP -> LookupBenchmark.run(context);
      case TENFOLD -> ScalingBenchmark.run(context);
      case SPEED -> SpeedLayerBenchmark.run(context);
      case COMMANDS -> CliStartUpBenchmark.run(context);
      case SMALL -> SmallProjectBenchmark.run(context);
      case MANY_FEATURES -> WorkloadVariantBenchmark.runManyFeatures(context);
      case MANY_VIEWS -> WorkloadVariantBenchmark.runManyViews(context);
      case GLOBAL_KEY -> WorkloadVariantBenchmark.runGlobalKey(context);
      case LATE -> WorkloadVariantBenchmark.runLateEvents(context);
      case MANY_KEYS -> WorkloadVariantBenchmark.runManyKeys(context);
      case EACH_LOOKUP -> PerFeatureBenchmark.measureLookups(context);
      case FORMATS -> ImportFormatBenchmark.run(context);
      case UPKEEP -> MaintenanceBenchmark.run(context);
      case SERVING -> ServingOptionBenchmark.run(context);
      case EACH_TRAINING -> PerFeatureBenchmark.measureTrainingSets(context);
    }
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
