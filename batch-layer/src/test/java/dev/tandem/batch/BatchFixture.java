package dev.tandem.batch;

import dev.tandem.batch.imports.FileImporter;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.batch.training.TrainingRows;
import dev.tandem.batch.training.TrainingSetJob;
import dev.tandem.features.codec.ByteArrayKey;
import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.plan.FeatureNode;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.Timeline;
import dev.tandem.features.value.Micros;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.kafka.KafkaClientFactory;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import dev.tandem.storage.io.LocalFiles;
import dev.tandem.storage.io.Location;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A project in a temporary directory, with shortcuts to run the batch layer on files. */
record BatchFixture(SparkRuntime sparkRuntime, Project project, Path directory) {
  static final String DEFINITION =
      """
      name: t
      sources:
        s:
          time: ts
          id: id
          max_malformed: 20%
          columns: {id: string, k: string, x: long, ts: timestamp}
          checks:
            positive: {expect: x > 0}
            modest: {expect: x < 100, else: warn}
            sane: {expect: x < 1000, else: block}
      views:
        v:
          source: s
          key: [k]
          features:
            n: {agg: count(*), window: sliding 1d}
            total: {agg: sum(x), window: lifetime}
      """;

  static SparkRuntime createSparkRuntime(Path state) {
    return SparkRuntime.createLocal(
        Project.createLocal(DefinitionCompiler.compile(DEFINITION), state), _ -> {});
  }

  static BatchFixture of(SparkRuntime sparkRuntime, Path directory, String definition) {
    return new BatchFixture(
        sparkRuntime,
        Project.createLocal(DefinitionCompiler.compile(definition), directory.resolve("state")),
        directory);
  }

  static long parseTime(String text) {
    return Micros.of(new TimestampFormat.Iso().parse(text, ZoneOffset.UTC));
  }

  Path writeFile(String name, String text) {
    LocalFiles.replace(
        directory.resolve(name), temporaryFile -> Files.writeString(temporaryFile, text));
    return directory.resolve(name);
  }

  FileImporter.Result importFiles(FileImporter.Options options, Path... files) {
    return FileImporter.run(sparkRuntime, project, Map.of("s", List.of(files)), options).getFirst();
  }

  FileImporter.Result importFiles(Path... files) {
    return importFiles(new FileImporter.Options(Long.MAX_VALUE, false), files);
  }

  BatchRun.Result runBatch(KafkaClientFactory kafka, String asOf) {
    return BatchRun.run(
        sparkRuntime, project, kafka, new BatchRun.Options(parseTime(asOf), false, false));
  }

  Path buildTrainingSet(TrainingRows.Origin rows, String out, KafkaClientFactory kafka) {
    try (TrainingSetJob set =
        new TrainingSetJob(
            sparkRuntime,
            project,
            new TrainingSetJob.Request(
                rows,
                project.plan().defaultFeatures(),
                Location.of(directory.resolve(out)),
                false))) {
      set.build(kafka);
    }
    return directory.resolve(out);
  }

  Path buildTrainingSet(Path rows, String out) {
    return buildTrainingSet(createRowOrigin(rows), out, null);
  }

  static TrainingRows.Origin createRowOrigin(Path file) {
    return new TrainingRows.FromFiles(
        List.of(Location.of(file)), FeatureNode.RequestColumn.AT.field(), CsvSettings.DEFAULT);
  }

  Dataset<Row> readRawTable() {
    return sparkRuntime
        .getSession()
        .read()
        .format("delta")
        .load(project.lake().getLayout().getRawTable(project.plan().getSource("s")).toString());
  }

  /** Reads the features {@code n} and {@code total} of a key from the latest batch view's files. */
  List<Object> readServedValues(String key, String at) {
    Manifest manifest = project.lake().getCatalog().findLatest().orElseThrow();
    Map<ByteArrayKey, byte[]> pages = new HashMap<>();
    IntStream.range(0, manifest.aggregations().size())
        .boxed()
        .flatMap(
            ordinal -> manifest.aggregations().get(ordinal).readEntries(project.lake(), ordinal))
        .forEach(entry -> pages.put(new ByteArrayKey(entry.key()), entry.value()));
    FeatureQuery query = new FeatureQuery(project.plan(), List.of("n", "total"));
    FeatureQuery.AggregationRead aggregationRead = query.getReads().getFirst();
    AggregationSchema schema = aggregationRead.aggregation().getSchema();
    byte[] encodedKey = query.encodeKey(aggregationRead, new Object[] {null, key});
    PageCodec.PageLoader source =
        page ->
            PageCodec.read(
                schema,
                pages.get(
                    new ByteArrayKey(StoreKeys.encodePageKey(StoreKeys.BATCH, encodedKey, page))));
    return List.of(
        aggregationRead
            .evaluator()
            .evaluate(
                List.of(new Timeline(schema, source.load(PageCodec.ROOT), source)), parseTime(at)));
  }
}
