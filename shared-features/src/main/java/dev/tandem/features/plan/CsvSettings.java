package dev.tandem.features.plan;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A source's {@code csv} settings, for what cannot be detected reliably from a file.
 *
 * @param delimiter null to detect it from the header
 * @param decimal the decimal mark: a comma for 1.234,56 or a point for 1,234.56; if null, a point
 *     is assumed and an ambiguous number is an error
 */
public record CsvSettings(@Nullable Character delimiter, @Nullable Character decimal)
    implements Serializable {
  public static final CsvSettings DEFAULT = new CsvSettings(null, null);

  public boolean hasDecimalComma() {
    return decimal != null && decimal == ',';
  }
}
