package dev.tandem.storage.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.storage.document.StoredDocument;
import dev.tandem.storage.document.StoredFormat;
import java.util.Locale;

/**
 * The latest report of a command, which the console shows.
 *
 * @param savedAt the time in microseconds
 * @param json the command's JSON output
 */
@StoredDocument(StoredFormat.SAVED_REPORT)
public record SavedReport(
    @JsonProperty("savedAt") long savedAt, @JsonProperty("json") String json) {
  /** The commands that save a report. The lowercase name is the file name. */
  public enum Kind {
    PARITY,
    FRESHNESS;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
