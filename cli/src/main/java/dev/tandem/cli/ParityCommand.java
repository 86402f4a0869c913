package dev.tandem.cli;

import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.Plan;
import dev.tandem.parity.ParityChecker;
import dev.tandem.parity.ParityReport;
import dev.tandem.runtime.Operations;
import dev.tandem.runtime.ParityInput;
import dev.tandem.runtime.Workspace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tandem parity}: calls {@link Operations#checkParity}. */
@Command(
    name = "parity",
    description = "Put the same events through every path, and compare the values.")
final class ParityCommand implements Subcommand {
  private static final int DEFAULT_GENERATED_RECORDS = 2_000;
  private static final int DEFAULT_MAX_RECORDS = 20_000;
  private static final int MAX_CUTOFF_COUNT = 20;

  @Parameters(
      paramLabel = "[SOURCE=]FILE",
      description = "The events (default: the project's, or generated ones if it has none).")
  private List<String> files = new ArrayList<>();

  @Option(
      names = "--generate",
      description = "Use edge-case events that are generated from the definition.")
  private boolean generate;

  @Option(names = "--served", description = "Recompute the lookups that servers have logged.")
  private boolean served;

  @Option(
      names = "--repeat",
      paramLabel = "FILE",
      description = "Run the example of an earlier divergence again.")
  private @Nullable Path reproducerFile;

  @Option(
      names = "--records",
      paramLabel = "N",
      description =
          "How many records of each source to use (default: the last 20,000, or 2,000 generated).")
  private @Nullable Integer recordCount;

  @Option(
      names = "--answers",
      paramLabel = "N",
      defaultValue = "200",
      description = "How many of the latest lookups --served checks (default: ${DEFAULT-VALUE}).")
  private int lookupCount;

  @Option(
      names = "--cuts",
      paramLabel = "N",
      defaultValue = "2",
      description = "How many batch runs to make between the events (default: ${DEFAULT-VALUE}).")
  private int cutoffCount;

  @Option(
      names = "--seed",
      paramLabel = "N",
      defaultValue = "1",
      description = "Chooses generated events, keys and times (default: ${DEFAULT-VALUE}).")
  private long seed;

  @Option(
      names = "--shrink",
      paramLabel = "SECONDS",
      defaultValue = "300",
      description =
          "How long to look for the fewest records that show a divergence (default:"
              + " ${DEFAULT-VALUE}).")
  private int shrinkSeconds;

  @Option(
      names = "--reports",
      paramLabel = "DIR",
      description = "Where parity.xml and parity.json go (default: .tandem/parity).")
  private @Nullable Path reportDirectory;

  @Option(names = "--html", paramLabel = "FILE", description = "Also save the report as one page.")
  private @Nullable Path htmlFile;

  @Override
  public int run(Workspace workspace, Console console) {
    if (Stream.of(!files.isEmpty(), generate, served, reproducerFile != null)
            .filter(isSet -> isSet)
            .count()
        > 1) {
      throw new UsageException("Give only one of files, --generate, --served and --repeat.");
    }
    if ((recordCount != null && recordCount < 1)
        || lookupCount < 1
        || cutoffCount < 1
        || cutoffCount > MAX_CUTOFF_COUNT) {
      throw new UsageException(
          "--records and --answers are 1 or more, and --cuts is from 1 to "
              + MAX_CUTOFF_COUNT
              + ".");
    }
    if (reproducerFile != null && !Files.exists(reproducerFile)) {
      throw new UsageException(
          "There is no "
              + reproducerFile
              + ". Give the example.json that a failed 'tandem parity' wrote.");
    }
    Operations operations = Operations.open(workspace, console);
    ParityOutput output = new ParityOutput(workspace, operations, reportDirectory, htmlFile);
    output.deleteReportFiles();
    ParityReport report =
        operations.checkParity(
            selectInput(operations.getProject().plan()),
            new ParityChecker.Options(cutoffCount, seed, Duration.ofSeconds(shrinkSeconds)));
    output.writeAndPrint(report, console);
    return ExitStatus.ofCheck(report.isPassing());
  }

  private ParityInput selectInput(Plan plan) {
    if (reproducerFile != null) {
      return new ParityInput.FromReproducer(reproducerFile);
    }
    if (served) {
      return new ParityInput.LoggedLookups(lookupCount);
    }
    int generatedCount = recordCount == null ? DEFAULT_GENERATED_RECORDS : recordCount;
    if (generate) {
      return new ParityInput.Generated(generatedCount);
    }
    int maxRecords = recordCount == null ? DEFAULT_MAX_RECORDS : recordCount;
    return files.isEmpty()
        ? new ParityInput.FromProject(maxRecords, generatedCount)
        : new ParityInput.FromFiles(SourceFiles.resolveFiles(plan, files), maxRecords);
  }
}
