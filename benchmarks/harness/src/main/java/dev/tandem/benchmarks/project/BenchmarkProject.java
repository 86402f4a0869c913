package dev.tandem.benchmarks.project;

import dev.tandem.benchmarks.lookup.HttpLoad;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.ProgramFactory;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.InputFiles;
import dev.tandem.benchmarks.workload.Workload;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An event history and feature views over it. Each stage runs once, and jobs share its result. The
 * training set and the batch views start from separate copies of the import, so that neither reuses
 * the other's work.
 */
public final class BenchmarkProject {
  private record Imported(ProjectDirectory directory, Cost cost) {}

  private record Published(ProjectDirectory directory, Cost cost, String lakeBytes) {}

  private final InputFiles inputs;
  private final Lazy<Imported> imported;
  private final Lazy<ProjectDirectory.TrainingSet> trainingSet;
  private final Lazy<Published> published;
  private HttpLoad.@Nullable Result lookups;

  private BenchmarkProject(
      InputFiles inputs, Lazy<Imported> imported, List<FeatureViewSpec> views) {
    this.inputs = inputs;
    this.imported = imported;
    trainingSet = new Lazy<>(() -> imported.get().directory().copy(views).buildTrainingSet());
    published =
        new Lazy<>(() -> {
          ProjectDirectory live = imported.get().directory().copy(views);
          Cost cost = live.runBatch();
          return new Published(
              live,
              cost,
              Directories.formatBytesPerEvent(
                  live.getStateDirectory().resolve("lake"), live.getEventCount()));
        });
  }

  /** Creates a project with the 12 standard features. */
  public static BenchmarkProject createStandard(ProgramFactory programs, InputFiles inputs) {
    List<FeatureViewSpec> views = List.of(FeatureViewSpec.CARD);
    return new BenchmarkProject(
        inputs,
        new Lazy<>(() -> {
          ProjectDirectory origin = new ProjectDirectory(programs, inputs, views, Map.of());
          return new Imported(
              origin, origin.createCommand("import", inputs.getJsonLines(0, Workload.DAYS)).run());
        }),
        views);
  }

  /** Returns a project with {@code views} that shares this project's import. */
  public BenchmarkProject withViews(List<FeatureViewSpec> views) {
    return new BenchmarkProject(inputs, imported, views);
  }

  public InputFiles getInputs() {
    return inputs;
  }

  public Cost getImportCost() throws Exception {
    return imported.get().cost();
  }

  /** Returns a new copy of the import, with {@code views} and no batch view. */
  public ProjectDirectory copyImport(List<FeatureViewSpec> views) throws Exception {
    return imported.get().directory().copy(views);
  }

  public ProjectDirectory.TrainingSet getTrainingSet() throws Exception {
    return trainingSet.get();
  }

  public Cost getFirstBatchCost() throws Exception {
    return published.get().cost();
  }

  /** Returns the lake's bytes per event after the first batch run, formatted. */
  public String getLakeBytes() throws Exception {
    return published.get().lakeBytes();
  }

  /** Returns the shared project directory that has a published batch view. */
  public ProjectDirectory getPublishedDirectory() throws Exception {
    return published.get().directory();
  }

  /** Sends one day of events, so that both layers have data, then measures single lookups. */
  public HttpLoad.Result measureLookups(TandemServer server) throws Exception {
    server.sendDays(1);
    HttpLoad.Result result =
        server.measureLoad(server.createSingleLookupLoad(), TandemServer.SECONDS);
    lookups = result;
    return result;
  }

  /** Returns an earlier job's result if there is one; otherwise starts a server and measures. */
  public HttpLoad.Result measureLookups() throws Exception {
    if (lookups != null) {
      return lookups;
    }
    try (TandemServer server = TandemServer.start(getPublishedDirectory())) {
      return measureLookups(server);
    }
  }
}
