package dev.tandem.batch.file;

import dev.tandem.features.value.InvalidValueException;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;

/**
 * Finds the nanosecond timestamp columns in Parquet footers, because Spark reads them as plain
 * longs.
 */
final class NanosecondColumns {
  enum Kind {
    NONE,
    WITH_ZONE,
    WITHOUT_ZONE
  }

  private NanosecondColumns() {}

  /** Returns the kind of each column of {@code files}, by column path. */
  static Map<List<String>, Kind> findKinds(List<Location> files) throws IOException {
    Map<List<String>, Kind> kinds = new HashMap<>();
    for (Location file : files) {
      for (ColumnDescriptor column :
          ParquetFiles.readFooter(file).getFileMetaData().getSchema().getColumns()) {
        Kind kind = getKind(column);
        Kind previousKind = kinds.put(List.of(column.getPath()), kind);
        if (previousKind != null && previousKind != kind) {
          throw new InvalidValueException(
              "has files that disagree on the unit or zone of '%s'; pass the files separately"
                  .formatted(String.join(".", column.getPath())));
        }
      }
    }
    return kinds;
  }

  private static Kind getKind(ColumnDescriptor column) {
    if (column.getPrimitiveType().getLogicalTypeAnnotation()
            instanceof TimestampLogicalTypeAnnotation timestamp
        && timestamp.getUnit() == TimeUnit.NANOS) {
      return timestamp.isAdjustedToUTC() ? Kind.WITH_ZONE : Kind.WITHOUT_ZONE;
    }
    return Kind.NONE;
  }
}
