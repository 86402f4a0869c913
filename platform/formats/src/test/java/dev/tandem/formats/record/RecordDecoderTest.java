package dev.tandem.formats.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.RowCheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordDecoderTest {
  private static final RecordDecoder DECODER =
      new RecordDecoder(
          DefinitionCompiler.compile(
                  """
                  name: t
                  sources:
                    s:
                      time: ts
                      id: id
                      arrival: got
                      columns: {id: string, x: double, device.os: string, ts: timestamp, got: timestamp}
                      checks:
                        positive: {expect: x > 0}
                        small: {expect: x < 100, else: warn}
                        sane: {expect: x < 1000, else: block}
                  views:
                    v: {source: s, key: [], features: {n: {agg: count(*), window: lifetime}}}
                  """)
              .getSource("s"));

  private static DecodeResult decode(String fields) {
    return DECODER.decode(
        ("{\"ts\": \"2025-01-01\", " + fields.replace('\'', '"') + "}").getBytes(UTF_8));
  }

  private static DecodeResult.Parsed decodeToParsed(String fields) {
    return (DecodeResult.Parsed) decode(fields);
  }

  @Test
  void readsNestedFieldsAndSkipsTheRest() {
    assertThat(
            decodeToParsed("'device': {'more': [1, {'os': 2}], 'os': 'ios'}, 'other': {'x': 5}")
                .row())
        .containsSequence(null, null, "ios");
    assertThat(decodeToParsed("'device.os': 'ios'").row()[2]).isEqualTo("ios");
    assertThat(decodeToParsed("'device': null").row()[2]).isNull();
  }

  @Test
  void encodesNumberAndItsStringAsTheSameId() {
    assertThat(DECODER.encodeId(decodeToParsed("'id': 7")))
        .isEqualTo(DECODER.encodeId(decodeToParsed("'id': '7'")))
        .isNotEqualTo(DECODER.encodeId(decodeToParsed("'id': '007'")));
    assertThat(DECODER.encodeId(decodeToParsed("'id': ''"))).isNull();
    assertThat(DECODER.encodeId(decodeToParsed("'id': NaN"))).isNull();
  }

  @Test
  void aCheckFailsOnlyIfFalse() {
    assertThat(decodeToParsed("'x': null").failedChecks()).isEmpty();
    assertThat(decodeToParsed("'x': -1").rejection()).contains("positive");
    assertThat(decodeToParsed("'x': 500").rejection()).isNull();
    assertThat(decodeToParsed("'x': 500").failedChecks())
        .extracting(RowCheck::name)
        .containsExactly("small");
    assertThat(decodeToParsed("'x': 5000").getBlockingChecks())
        .extracting(RowCheck::name)
        .containsExactly("sane");
  }

  @Test
  void contentHashIgnoresArrivalOnly() {
    long first = DECODER.hashContent(decodeToParsed("'x': 1, 'got': '2025-01-02'"));
    assertThat(DECODER.hashContent(decodeToParsed("'x': 1, 'got': '2025-01-03'"))).isEqualTo(first);
    assertThat(DECODER.hashContent(decodeToParsed("'x': 2, 'got': '2025-01-02'")))
        .isNotEqualTo(first);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'x': 'many' | x: 'many' is not a number
          'x': Infinity | x: 'Infinity' is not a number
          'x': [1] | x: an object or a list
          'x': 1} {'x': 2 | more follows
          'x': | not valid JSON
          'ts': null | no event time
          'id': '\\ud800' | surrogate
          """)
  void reportsReasonForMalformedRecord(String fields, String reason) {
    assertThat(decode(fields)).isInstanceOf(DecodeResult.Malformed.class);
    assertThat(decode(fields).rejection()).contains(reason);
  }

  @Test
  void rejectsOversizedDeeplyNestedAndNullRecords() {
    assertThat(decode("'a': '" + "x".repeat(RecordDecoder.MAX_BYTES) + "'").rejection())
        .contains("1 MiB");
    assertThat(decode("'a': " + "[".repeat(5_000) + "]".repeat(5_000)).rejection())
        .contains("nesting");
    assertThat(DECODER.decode(null).rejection()).contains("no value");
  }
}
