package dev.tandem.runtime;

import dev.tandem.features.codec.Json;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.console.ConsoleAssets;
import dev.tandem.storage.Project;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.report.SavedReport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Saves parity and freshness reports for the web console. */
final class ReportPublisher {
  private ReportPublisher() {}

  /**
   * Saves a report in the lake, unless the definition of {@code project} is not the active one.
   *
   * @param htmlFile a file to which the report is also written, as one page; null for none
   */
  static void save(
      Workspace workspace,
      Project project,
      SavedReport.Kind kind,
      Map<String, @Nullable Object> fields,
      @Nullable Path htmlFile) {
    SavedReport report = new SavedReport(Micros.now(), Json.toText(fields));
    if (isActiveDefinition(workspace, project)) {
      JsonDocuments.write(project.lake().getLayout().getReportFile(kind), report);
    }
    if (htmlFile != null) {
      LocalFiles.replace(
          htmlFile, file -> Files.writeString(file, ConsoleAssets.renderReportPage(kind, report)));
    }
  }

  /**
   * The active definition is the latest batch view's, or the running server's if there is no batch
   * view.
   */
  private static boolean isActiveDefinition(Workspace workspace, Project project) {
    try {
      return project
          .lake()
          .getCatalog()
          .findLatest()
          .map(view -> view.deployment().definition())
          .or(() -> TandemClient.find(workspace).map(server -> server.getDefinition()))
          .map(project.plan().text()::equals)
          .orElse(true);
    } catch (TandemException e) {
      LoggerFactory.getLogger(ReportPublisher.class)
          .warn("The active definition is unknown, so the report is not saved in the lake", e);
      return false;
    }
  }
}
