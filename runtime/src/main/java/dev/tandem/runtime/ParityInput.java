package dev.tandem.runtime;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What {@link Operations#checkParity} compares the execution paths on. Counts are per source. */
public sealed interface ParityInput {
  /** At most {@code maxRecords} records from local files, which are listed by source name. */
  record FromFiles(Map<String, List<Path>> filesBySource, int maxRecords) implements ParityInput {}

  /**
   * The last {@code maxRecords} records in the lake and in Kafka, or {@code generatedRecords}
   * generated ones if there are none.
   */
  record FromProject(int maxRecords, int generatedRecords) implements ParityInput {}

  /** Edge-case records that are generated from the definition. */
  record Generated(int recordCount) implements ParityInput {}

  /** The last {@code lookupCount} lookups that servers have logged, over all sources. */
  record LoggedLookups(int lookupCount) implements ParityInput {}

  /** The reproducer that a failed check wrote to {@code file}. */
  record FromReproducer(Path file) implements ParityInput {}
}
