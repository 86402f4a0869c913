package dev.tandem.kafka.avro;

import dev.tandem.features.annotation.Internal;
import dev.tandem.features.plan.Source;
import dev.tandem.formats.record.RecordFormat;
import org.jspecify.annotations.Nullable;

/**
 * Avro in Confluent's wire format. Values without its prefix are read as JSON.
 *
 * @param registry null if none is configured; records are then written as JSON
 */
@Internal
public record AvroFormat(Source source, @Nullable SchemaRegistryClient registry)
    implements RecordFormat {
  @Override
  public String getDisplayName() {
    return "Avro";
  }

  @Override
  public Reader createReader() {
    return new AvroReader(source, registry);
  }

  @Override
  public Writer createWriter() {
    return registry == null ? JSON.createWriter() : AvroWriter.of(source, registry)::fromJson;
  }
}
