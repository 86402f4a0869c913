package dev.tandem.formats.record;

import org.jspecify.annotations.Nullable;

/** The format of a topic whose values are already JSON. It is stateless and its own reader. */
final class JsonFormat implements RecordFormat, RecordFormat.Reader {
  @Override
  public String getDisplayName() {
    return "JSON";
  }

  @Override
  public Reader createReader() {
    return this;
  }

  @Override
  public Writer createWriter() {
    return json -> json;
  }

  @Override
  public byte @Nullable [] toJson(SourceRecord record) {
    return record.value();
  }

  @Override
  public boolean requiresConversion(byte[] value) {
    return false;
  }
}
