package dev.tandem.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.batch.training.TrainingSetJob;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.error.UsageException;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.value.Type;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Operates a project through the Java API alone, with a local lake and no Kafka or server. */
class OperationsTest {
  private static final String DEFINITION =
      """
      name: shop
      sources:
        orders: {time: ts, columns: {customer: string, amount: long, ts: timestamp}}
      views:
        customers:
          source: orders
          key: [customer]
          features:
            total: {agg: sum(amount), window: lifetime}
      """;

  private static final String EDITED_DEFINITION = DEFINITION.replace("sum(amount)", "max(amount)");

  @TempDir Path directory;

  @Test
  void importsAppliesRollsBackAndErases() throws IOException {
    Operations original = openProject(DEFINITION);
    Path orders =
        Files.writeString(
            directory.resolve("orders.csv"),
            "customer,amount,ts\nalice,3,2025-01-01\nalice,4,2025-01-02\nbob,5,2025-01-01\n");
    original.importFiles(
        Map.of("orders", List.of(orders)), new FileImporter.Options(Long.MAX_VALUE, false));
    BatchResult batch = original.runBatch(BatchRequest.DEFAULT);
    assertThat(batch.batchView().version()).isEqualTo(1);
    assertThat(batch.eventsRead()).isEqualTo(3);
    assertThat(original.awaitCutover(batch.batchView())).as("a server is running").isFalse();
    assertThat(original.apply(true, Overrides.NONE, ApplyListener.NONE).batchView()).isNull();

    Operations edited = openProject(EDITED_DEFINITION);
    assertThat(edited.planDeployment().views())
        .containsExactly(
            new DeploymentDiff.Entry("customers", DeploymentDiff.Action.REBUILD, "total"));
    ApplyResult applied = edited.apply(true, Overrides.NONE, ApplyListener.NONE);
    assertThat(applied.batchView().deployment().definition()).isEqualTo(EDITED_DEFINITION);
    assertThat(edited.getLakeStatus().definitionEdited()).isFalse();

    Manifest restored = edited.rollBack();
    assertThat(restored.version()).isEqualTo(3);
    assertThat(restored.deployment().definition()).isEqualTo(DEFINITION);
    assertThat(edited.getLakeStatus().definitionEdited()).isTrue();
    assertThat(edited.runBatch(BatchRequest.DEFAULT).batchView().deployment().definition())
        .as("the definition after a batch run that follows a rollback")
        .isEqualTo(DEFINITION);
    assertThat(computeTotals(original)).containsExactly("alice,2025-02-01,7", "bob,2025-02-01,5");

    EraseResult erased =
        edited.eraseEntity(Map.of("customer", "alice"), Overrides.NONE, EraseListener.NONE);
    assertThat(erased.erasedBySource()).containsExactly(Map.entry("orders", 2L));
    assertThat(erased.remaining())
        .filteredOn(entry -> entry.kind() == RemainingData.Kind.IMPORTED_FILE)
        .singleElement()
        .satisfies(entry -> assertThat(entry.name()).endsWith("orders.csv"));
    assertThat(computeTotals(original)).containsExactly("alice,2025-02-01,0", "bob,2025-02-01,5");
    assertThatThrownBy(edited::rollBack).isInstanceOf(TandemException.class);
  }

  @Test
  void refusesToEraseAnEntityWithNoColumn() throws IOException {
    Operations operations = openProject(DEFINITION);

    assertThatThrownBy(() -> operations.eraseEntity(Map.of(), Overrides.NONE, EraseListener.NONE))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("at least one column");
  }

  private Operations openProject(String definition) throws IOException {
    Workspace workspace = new Workspace(directory, "test", Map.of());
    Files.writeString(workspace.getDefinitionFile(), definition);
    return Operations.open(workspace, ProgressListener.NONE);
  }

  /** Returns the data rows of a CSV training set with both customers. */
  private List<String> computeTotals(Operations operations) throws IOException {
    Path rows =
        Files.writeString(
            directory.resolve("rows.csv"), "customer,at\nalice,2025-02-01\nbob,2025-02-01\n");
    Path output = directory.resolve("totals.csv");
    Field time = new Field("at", Type.Simple.TIMESTAMP, new TimestampFormat.Iso());
    operations.buildTrainingSet(
        new TrainingSetJob.Request(
            new TrainingRows.FromFiles(List.of(Location.of(rows)), time, CsvSettings.DEFAULT),
            List.of("total"),
            Location.of(output),
            false,
            false));
    return Files.readAllLines(output).stream().skip(1).toList();
  }
}
