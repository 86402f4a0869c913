package dev.tandem.storage.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchViewCatalogTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{\"format\": 1, \"vers",
        "{}",
        "{\"format\": 1}",
        "{\"format\": 1, \"renamed\": 1}"
      })
  void damagedManifestIsAnErrorAndNotAMissingBatchView(String contents) throws IOException {
    Lake lake = new Lake(Location.of(directory));
    Manifest first = publish(lake, 1);
    publish(lake, 2);
    Files.writeString(getManifestFile(2), contents);
    assertThatThrownBy(lake.getCatalog()::findLatest)
        .hasMessageContainingAll(getManifestFile(2) + " is damaged", "tandem batch --full");
    assertThat(lake.getCatalog().findLatestIntact()).contains(first);

    Files.writeString(getManifestFile(1), contents);
    assertThatThrownBy(lake.getCatalog()::findLatestIntact)
        .hasMessageContaining(getManifestFile(2) + " is damaged");
  }

  @Test
  void aListedManifestThatCannotBeOpenedIsAnError() throws IOException {
    Lake lake = new Lake(Location.of(directory));
    publish(lake, 1);
    Files.delete(getManifestFile(1));
    Files.createSymbolicLink(getManifestFile(1), directory.resolve("unmounted"));
    assertThatThrownBy(lake.getCatalog()::findLatest).hasMessageContaining("cannot be opened");
  }

  @Test
  void aRollbackToADamagedManifestNamesTheFile() throws IOException {
    Lake lake = new Lake(Location.of(directory));
    publish(lake, 1);
    publish(lake, 2);
    Files.writeString(getManifestFile(1), "{");
    assertThatThrownBy(lake.getCatalog()::rollBack)
        .hasMessageContaining(getManifestFile(1) + " is damaged");
  }

  @Test
  void laterFormatVersionIsNotReportedAsDamage() throws IOException {
    Lake lake = new Lake(Location.of(directory));
    publish(lake, 1);
    Files.writeString(getManifestFile(2), "{\"format\": 99}");
    assertThatThrownBy(lake.getCatalog()::findLatest).hasMessageContaining("format version 99");
  }

  @Test
  void rollbackRestoresOneBatchViewAndKeepsEpochOnlyForSameDefinition() {
    Lake lake = new Lake(Location.of(directory));
    Manifest first = publish(lake, 1);
    assertThatThrownBy(lake.getCatalog()::rollBack)
        .hasMessageContaining("No batch view before version 1");
    publish(lake, 2);
    Manifest restored = lake.getCatalog().rollBack();
    assertThat(
            List.of(restored.version(), restored.previousVersion(), restored.deployment().epoch()))
        .containsExactly(3L, 1L, 0L);
    assertThat(lake.getLayout().getBatchViewRoot().list())
        .containsExactly(lake.getLayout().getFileGroupDirectory(first.correctionReasons()));
    assertThatThrownBy(lake.getCatalog()::rollBack).hasMessageContaining("none across a rollback");

    publish(lake, 4, new Manifest.Deployment("edited", "other", 4, 0));
    assertThat(lake.getCatalog().rollBack().deployment())
        .isEqualTo(new Manifest.Deployment("text", "plan", 5, 0));
    assertThat(lake.getCatalog().findLatest().orElseThrow().lastRollback())
        .isEqualTo(new Manifest.Rollback(5, "edited"));
  }

  private Path getManifestFile(long version) {
    return JsonDocuments.getSequenceFile(Location.of(directory.resolve("manifests")), version)
        .findLocalPath()
        .orElseThrow();
  }

  private static Manifest publish(Lake lake, long version) {
    return publish(lake, version, new Manifest.Deployment("text", "plan", 0, 0));
  }

  private static Manifest publish(Lake lake, long version, Manifest.Deployment deployment) {
    Manifest.FileGroup fileGroup =
        new Manifest.FileGroup("", "view" + version, List.of(), List.of());
    Manifest manifest =
        new Manifest(
            version,
            lake.getCatalog().findLatest().map(Manifest::version).orElse(0L),
            deployment,
            0,
            0,
            0,
            Map.of(),
            LogPosition.START,
            List.of(),
            List.of(),
            fileGroup,
            null);
    LocalFiles.createDirectories(
        lake.getLayout().getFileGroupDirectory(fileGroup).findLocalPath().orElseThrow());
    lake.getCatalog().publish(manifest);
    return manifest;
  }
}
