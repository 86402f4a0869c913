package dev.tandem.cli;

import dev.tandem.batch.training.TrainingRows;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.value.Type;
import dev.tandem.storage.io.Location;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that describe the input rows of {@code training-set} and {@code freshness}. */
final class RowOptions {
  @Option(
      names = "--time",
      paramLabel = "COLUMN",
      description = "The column with each row's time (default: at).")
  private String time = FeatureNode.RequestColumn.AT.name();

  @Option(
      names = "--time-format",
      paramLabel = "FORMAT",
      description =
          "s, ms, us or a pattern such as 'd/M/yyyy H:mm' (default: as a source declares that"
              + " column, or ISO 8601).")
  private @Nullable String timeFormat;

  @Option(
      names = "--delimiter",
      paramLabel = "CHARACTER",
      description = "Of CSV rows, if the header does not show it.")
  private @Nullable Character delimiter;

  @Option(
      names = "--decimal",
      paramLabel = "MARK",
      description = "The decimal mark of CSV rows: . or ,")
  private @Nullable Character decimal;

  TrainingRows.FromFiles toTrainingRows(Plan plan, List<Location> files) {
    if (decimal != null && decimal != '.' && decimal != ',') {
      throw new UsageException("--decimal is . or ,");
    }
    try {
      return new TrainingRows.FromFiles(
          files,
          new Field(time, Type.Simple.TIMESTAMP, resolveTimeFormat(plan)),
          new CsvSettings(delimiter, decimal));
    } catch (InvalidValueException e) {
      throw new UsageException("--time-format: " + e.getReason() + ".");
    }
  }

  private TimestampFormat resolveTimeFormat(Plan plan) {
    return timeFormat != null
        ? TimestampFormat.of(timeFormat)
        : plan.sources().stream()
            .flatMap(source -> source.columns().fields().stream())
            .filter(field -> field.name().equals(time))
            .map(Field::timestampFormat)
            .findFirst()
            .orElse(new TimestampFormat.Iso());
  }
}
