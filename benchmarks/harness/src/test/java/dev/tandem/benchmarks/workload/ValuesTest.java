package dev.tandem.benchmarks.workload;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tandem.benchmarks.peer.DuckDbQuery;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ValuesTest {
  @Test
  void toleratesOnlyRoundingErrors() {
    Values.requireEqual(
        "row", Map.of("sum", 0.3, "count", 2), Map.of("sum", 0.1 + 0.2, "count", 2L));
    assertThatThrownBy(() ->
            Values.requireEqual(
                "rows", List.of(Map.of("sum", 100.0)), List.of(Map.of("sum", 100.01))))
        .hasMessage("The values differ for rows[0].sum: expected 100.0, found 100.01");
    for (Object wrong :
        Arrays.asList(null, List.of(), List.of(1, 1), List.of("1"), List.of(Double.NaN))) {
      assertThatThrownBy(() -> Values.requireEqual("list", List.of(1), wrong))
          .isInstanceOf(Values.Mismatch.class);
    }
  }

  @Test
  void sqlMatchesReferenceAndMismatchedRowIsDetected(@TempDir Path directory) throws Exception {
    Workload workload = new Workload(Workload.Distribution.ZIPF, 2_000, 20);
    InputFiles inputs = new InputFiles(directory, workload);
    Path expectedFile = directory.resolve("right.parquet");
    DuckDbQuery.main(
        new String[] {
          PeerQueries.buildTrainingSetQuery(),
          expectedFile.toString(),
          inputs.getParquet(0, 30).toString(),
          inputs.getQueryFile().toString()
        });
    List<Query> queries = IntStream.range(0, 400).mapToObj(workload::generateQuery).toList();
    Values.requireEqual(
        "rows",
        ReferenceModel.computeValues(
            workload, Workload.getMidnight(30), List.of(FeatureViewSpec.CARD), queries),
        ParquetQueries.readFeatures(expectedFile, 400));
    ParquetQueries.requireSame(expectedFile, expectedFile, FeatureSpec.STANDARD);

    Path wrong = directory.resolve("wrong.parquet");
    for (String change :
        List.of(
            "SELECT * REPLACE (if(row_id = 7, sum_60m + 0.01, sum_60m) AS sum_60m) FROM %s",
            "SELECT * REPLACE (if(row_id = 7, NULL, sum_60m) AS sum_60m) FROM %s",
            "FROM %s WHERE row_id <> 7")) {
      ParquetQueries.execute(
          "COPY ("
              + change.formatted(ParquetQueries.toTableExpression(expectedFile))
              + ") TO "
              + ParquetQueries.toSqlLiteral(wrong));
      assertThatThrownBy(
              () -> ParquetQueries.requireSame(expectedFile, wrong, FeatureSpec.STANDARD))
          .isInstanceOf(Values.Mismatch.class);
    }
  }
}
