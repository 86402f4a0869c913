package dev.tandem.formats.file;

import dev.tandem.features.plan.CsvSettings;
import dev.tandem.features.plan.Source;
import dev.tandem.features.value.Field;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The columns and settings with which a file is read. Immutable and thread-safe.
 *
 * @param fields the declared columns; a header cell that matches one inexactly is renamed to it
 * @param required the columns that the file must have
 */
public record FileReadSchema(List<Field> fields, Set<String> required, CsvSettings csv, ZoneId zone)
    implements Serializable {
  public FileReadSchema {
    fields = List.copyOf(fields);
    required = Set.copyOf(required);
  }

  /**
   * Returns the schema for files of {@code source}. The columns of its time and id are required;
   * any other column that a file lacks is null.
   */
  public static FileReadSchema of(Source source) {
    List<Field> fields = source.columns().fields();
    Set<String> required =
        Stream.concat(source.time().slots().stream(), source.id().stream())
            .map(slot -> fields.get(slot).name())
            .collect(Collectors.toSet());
    return new FileReadSchema(fields, required, source.csv(), source.columns().zone());
  }
}
