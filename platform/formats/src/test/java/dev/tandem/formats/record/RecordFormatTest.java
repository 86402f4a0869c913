package dev.tandem.formats.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.value.InvalidValueException;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RecordFormatTest {
  private static final RecordDecoder DECODER =
      new RecordDecoder(
          DefinitionCompiler.compile(
                  """
                  name: t
                  sources: {s: {time: ts, columns: {card: string, ts: timestamp}}}
                  views: {v: {source: s, key: [], features: {n: {agg: count(*), window: lifetime}}}}
                  """)
              .sources()
              .getFirst());

  /** Reads the card from the record's key and the time from its {@code ts} header. */
  private static final class KeyAndHeaderReader implements RecordFormat.Reader {
    @Override
    public byte[] toJson(SourceRecord record) {
      byte[] time = record.headers().apply("ts");
      if (time == null) {
        throw new InvalidValueException("it has no ts header");
      }
      return "{\"card\": \"%s\", \"ts\": \"%s\"}"
          .formatted(new String(record.key(), UTF_8), new String(time, UTF_8))
          .getBytes(UTF_8);
    }

    @Override
    public boolean requiresConversion(byte[] value) {
      return true;
    }
  }

  @Test
  void customReaderDecodesKeyAndHeaderToTypedRow() {
    SourceRecord record =
        new SourceRecord("c1".getBytes(UTF_8), null, _ -> "2025-01-01".getBytes(UTF_8));

    DecodeResult result = new KeyAndHeaderReader().decode(record, DECODER).result();

    assertThat(((DecodeResult.Parsed) result).row())
        .containsExactly("c1", Instant.parse("2025-01-01T00:00:00Z"));
  }

  @Test
  void failedConversionIsMalformedAndKeepsTheOriginalValue() {
    byte[] value = {0, 1, 2};

    RecordFormat.DecodedRecord decoded =
        new KeyAndHeaderReader().decode(SourceRecord.ofValue(value), DECODER);

    assertThat(decoded.result()).isEqualTo(new DecodeResult.Malformed("it has no ts header"));
    assertThat(decoded.payload()).isSameAs(value);
  }

  @Test
  void jsonFormatReportsATombstoneAsMalformed() {
    RecordFormat.DecodedRecord decoded =
        RecordFormat.JSON.createReader().decode(SourceRecord.ofValue(null), DECODER);

    assertThat(decoded.result().rejection()).isEqualTo("it has no value");
  }
}
