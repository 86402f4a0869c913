package dev.tandem.formats.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.tandem.formats.record.RecordDecoder;

/**
 * One record of a file, before it is decoded and validated.
 *
 * @param line the one-based line on which it starts
 * @param json a JSON object; or a JSON string with the reason why the record is malformed; or, from
 *     JSON Lines, the unvalidated line
 */
@SuppressWarnings("ArrayRecordComponent") // The bytes go to Kafka or the lake without a copy.
public record FileRecord(long line, byte[] json) {
  static final int MAX_BYTES = RecordDecoder.MAX_BYTES;
  private static final int PREFIX_BYTES = 200;

  static FileRecord createRejection(long line, String reason) {
    StringBuilder json = new StringBuilder("\"");
    JsonStringEncoder.getInstance().quoteAsString(reason, json);
    return new FileRecord(line, json.append('"').toString().getBytes(UTF_8));
  }

  /** Returns this record or, if it exceeds the size limit, a rejection that quotes its prefix. */
  FileRecord rejectIfTooLarge() {
    return json.length <= MAX_BYTES
        ? this
        : createRejection(
            line,
            "is over the limit of 1 MiB a record: "
                + new String(json, 0, PREFIX_BYTES, UTF_8)
                + "...");
  }
}
