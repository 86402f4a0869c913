package dev.tandem.freshness;

import dev.tandem.batch.training.TrainingRows;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.storage.Project;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Creates the project and the row files that this module's tests share. */
final class AdvisorFixture {
  private static final String DEFINITION =
      """
      name: t
      sources:
        s:
          time: ts
          columns: {k: string, x: long, ts: timestamp}
      views:
        v:
          source: s
          key: [k]
          features:
            n: {agg: count(*), window: lifetime}
            smallest: {agg: min(x), window: lifetime}
      """;

  private AdvisorFixture() {}

  static Project createProject(Path directory) {
    return Project.createLocal(DefinitionCompiler.compile(DEFINITION), directory.resolve("state"));
  }

  static TrainingRows.FromFiles writeRows(Path directory, String csv) throws IOException {
    return new TrainingRows.FromFiles(
        List.of(Location.of(Files.writeString(directory.resolve("rows.csv"), csv))),
        FeatureNode.RequestColumn.AT.field(),
        CsvSettings.DEFAULT);
  }
}
