package dev.tandem.runtime;

import dev.tandem.batch.file.InputFile;
import dev.tandem.batch.lake.ValidationSummary;
import dev.tandem.batch.spark.SparkRuntime;
import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.formats.file.FileReadSchema;
import dev.tandem.formats.record.RecordDecoder;
import dev.tandem.formats.record.RecordFormat;
import dev.tandem.kafka.EventProducer;
import dev.tandem.kafka.PayloadLimits;
import dev.tandem.kafka.TopicAdmin;
import dev.tandem.storage.Project;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Implements {@link Operations#sendFiles} and {@link Operations#sendRecords}. */
record SendOperation(OperationContext context, boolean awaitVisible) {
  /** The files of one source, after a complete validating pass over them. */
  private record Upload(
      Source source,
      List<InputFile> inputs,
      ValidationSummary validation,
      IntSummaryStatistics recordSizes) {}

  List<SendResult> sendFiles(
      Map<String, List<Path>> filesBySource, Consumer<SendResult> onSourceSent) {
    Project project = context.project();
    TandemClient server = findRequiredServer();
    List<Upload> uploads = new ArrayList<>();
    try {
      var _ =
          context.runLocally(spark -> {
            filesBySource.forEach((source, paths) ->
                uploads.add(readFiles(spark, project.plan().getSource(source), paths)));
            return uploads;
          });
      List<SendResult> results = new ArrayList<>();
      try (KafkaConnection connection = connectAndCreateTopics();
          EventProducer producer = new EventProducer(connection.requireClientFactory())) {
        uploads.stream()
            .filter(upload ->
                !upload.source().isJson()
                    || upload.recordSizes().getMax() > PayloadLimits.MAX_UNCHECKED_BYTES)
            .forEach(upload -> requireSendable(producer, upload));
        for (Upload upload : uploads) {
          context.progress().onProgress("Sending to " + upload.source().topic());
          deliver(
              producer,
              upload.source(),
              /* isHistory= */ true,
              server,
              sink ->
                  upload
                      .inputs()
                      .forEach(input -> input.forEach(record -> sink.accept(record.json()))));
          SendResult result = new SendResult(upload.source(), upload.validation());
          results.add(result);
          onSourceSent.accept(result);
        }
      }
      return results;
    } finally {
      uploads.forEach(upload -> upload.inputs().forEach(InputFile::close));
    }
  }

  void sendRecords(String sourceName, List<byte[]> records) {
    Source source = context.project().plan().getSource(sourceName);
    TandemClient server = findRequiredServer();
    try (KafkaConnection connection = connectAndCreateTopics();
        EventProducer producer = new EventProducer(connection.requireClientFactory())) {
      deliver(producer, source, /* isHistory= */ false, server, records::forEach);
    }
  }

  /** Returns null unless the caller waits for the records, which needs a running server. */
  private @Nullable TandemClient findRequiredServer() {
    return awaitVisible ? TandemClient.require(context.workspace()) : null;
  }

  private KafkaConnection connectAndCreateTopics() {
    KafkaConnection connection = KafkaConnection.connect(context.workspace(), context.progress());
    try (TopicAdmin topics = connection.requireClientFactory().createTopicAdmin()) {
      topics.createSourceTopics(context.project());
      return connection;
    } catch (RuntimeException | Error e) {
      connection.close();
      throw e;
    }
  }

  /** Reads each file to its end, so that an unreadable one fails before any record is sent. */
  private Upload readFiles(SparkRuntime spark, Source source, List<Path> paths) {
    Upload upload =
        new Upload(
            source,
            paths.stream()
                .map(
                    path -> InputFile.of(spark, context.project(), path, FileReadSchema.of(source)))
                .toList(),
            new ValidationSummary(source),
            new IntSummaryStatistics());
    RecordDecoder decoder = new RecordDecoder(source);
    for (InputFile input : upload.inputs()) {
      input.forEach(record -> {
        upload
            .validation()
            .addRecord(decoder.decode(record.json()), input.getPath(), record.line());
        upload.recordSizes().accept(record.json().length);
      });
    }
    return upload;
  }

  /** Checks each record against the topic's size limit and its schema, which other readers need. */
  private static void requireSendable(EventProducer producer, Upload upload) {
    RecordFormat format = producer.getClientFactory().getRecordFormat(upload.source());
    RecordFormat.Writer writer = format.createWriter();
    for (InputFile input : upload.inputs()) {
      input.forEach(record -> {
        try {
          producer
              .getPayloadLimits()
              .findViolation(upload.source().topic(), writer.fromJson(record.json()))
              .ifPresent(violation -> {
                throw new TandemException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "%s:%s %s. Nothing was sent."
                        .formatted(input.getPath(), record.line(), violation));
              });
        } catch (InvalidValueException e) {
          throw new TandemException(
              ErrorCode.INVALID_DATA,
              "%s:%s cannot be written as %s: %s. Nothing was sent."
                  .formatted(
                      input.getPath(), record.line(), format.getDisplayName(), e.getReason()));
        }
      });
    }
  }

  /**
   * Sends the records of one source.
   *
   * @param server the server whose lookups must show the records; null not to wait
   * @param records passes each JSON record to the consumer that it is given
   */
  private static void deliver(
      EventProducer producer,
      Source source,
      boolean isHistory,
      @Nullable TandemClient server,
      Consumer<Consumer<byte[]>> records) {
    EventProducer.Delivery delivery = producer.startDelivery(source, isHistory);
    RecordFormat.Writer writer = producer.getClientFactory().getRecordFormat(source).createWriter();
    records.accept(json -> delivery.send(writer.fromJson(json)));
    Map<Integer, Long> endOffsets = delivery.finish();
    if (server != null) {
      server.awaitVisible(source.name(), endOffsets);
    }
  }
}
