package dev.tandem.runtime;

import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.parity.LoggedLookupCheck;
import dev.tandem.parity.ParityChecker;
import dev.tandem.parity.ParityReport;
import dev.tandem.parity.RecordSample;
import dev.tandem.parity.Reproducer;
import dev.tandem.storage.Project;
import dev.tandem.storage.document.JsonDocuments;
import dev.tandem.storage.io.Location;

/** Implements {@link Operations#checkParity}. */
record ParityOperation(OperationContext context, ParityChecker.Options options) {
  ParityReport run(ParityInput input) {
    return context.runLocally(spark -> compare(spark, input));
  }

  private ParityReport compare(SparkRuntime spark, ParityInput input) {
    Project project = context.project();
    return switch (input) {
      case ParityInput.FromFiles files ->
          checkSample(
              spark,
              RecordSample.ofFiles(spark, project, files.filesBySource(), files.maxRecords()));
      case ParityInput.FromProject records -> checkSample(spark, sampleProject(spark, records));
      case ParityInput.Generated generated ->
          checkSample(spark, generateSample(generated.recordCount()));
      case ParityInput.LoggedLookups lookups -> {
        try (KafkaConnection connection = context.connectIfUsed()) {
          yield LoggedLookupCheck.run(
              spark, project, connection.getClientFactory(), lookups.lookupCount());
        }
      }
      case ParityInput.FromReproducer reproducer ->
          ParityChecker.of(spark, project)
              .runReproducer(JsonDocuments.read(Location.of(reproducer.file()), Reproducer.class));
    };
  }

  private ParityReport checkSample(SparkRuntime spark, RecordSample sample) {
    return ParityChecker.of(spark, context.project()).checkSample(sample, options);
  }

  private RecordSample sampleProject(SparkRuntime spark, ParityInput.FromProject records) {
    RecordSample sample;
    try (KafkaConnection connection = context.connectIfUsed()) {
      sample =
          RecordSample.ofProject(
              spark, context.project(), connection.getClientFactory(), records.maxRecords());
    }
    return sample.size() > 0 ? sample : generateSample(records.generatedRecords());
  }

  private RecordSample generateSample(int recordCount) {
    context.progress().onProgress("Generating events from the definition");
    return RecordSample.generate(context.project().plan(), recordCount, options.seed());
  }
}
