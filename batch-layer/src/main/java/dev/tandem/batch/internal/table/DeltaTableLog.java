package dev.tandem.batch.internal.table;

import dev.tandem.batch.spark.SparkInternals;
import dev.tandem.storage.io.Location;
import io.delta.kernel.DataWriteContext;
import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Table;
import io.delta.kernel.Transaction;
import io.delta.kernel.TransactionBuilder;
import io.delta.kernel.TransactionCommitResult;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.TableNotFoundException;
import io.delta.kernel.hook.PostCommitHook;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.DataFileStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;

/**
 * The transaction log of a Delta table. Each append records the number of its ingest batch as the
 * Delta transaction version. Delta Kernel maintains the log, and tasks read and write the data
 * files directly.
 *
 * @param appendOnly whether the table has {@code delta.appendOnly}, which is lifted only to replace
 *     files
 */
public record DeltaTableLog(Location directory, StructType schema, boolean appendOnly) {
  private static final String APPLICATION_ID = "tandem";
  private static final Map<Map<String, String>, Configuration> CONFIGURATIONS =
      new ConcurrentHashMap<>();

  /** The latest version, ingest batch and files of a table; {@link #NONE} if it has no commit. */
  public record Head(long version, long ingestBatch, List<DataFile> files) {
    public static final Head NONE = new Head(-1, 0, List.of());
  }

  public Head readHead() {
    if (!getLogDirectory().exists()) {
      return Head.NONE;
    }
    try {
      Snapshot snapshot = openTable().getLatestSnapshot(createKernelEngine());
      return new Head(
          snapshot.getVersion(),
          snapshot.getLatestTransactionVersion(createKernelEngine(), APPLICATION_ID).orElse(0L),
          scanFiles(
              snapshot,
              file ->
                  new DataFile(
                      directory.resolve(getFileName(file)),
                      SparkInternals.getFileStatus(file).getSize())));
    } catch (TableNotFoundException _) {
      return Head.NONE;
    }
  }

  /** Deletes the files that failed runs wrote for ingest batches after {@code ingestBatch}. */
  public void discardAfter(long ingestBatch) {
    directory.list().stream()
        .filter(file -> DataFile.parseIngestBatch(file).orElse(0) > ingestBatch)
        .forEach(Location::delete);
  }

  /** Lists the Parquet files in the table's directory, of any version. */
  List<Location> listDataFiles() {
    return directory.list().stream().filter(file -> file.getName().endsWith(".parquet")).toList();
  }

  /** Deletes the files that the latest version does not reference. */
  public void vacuum() {
    Set<Location> current =
        readHead().files().stream().map(DataFile::path).collect(Collectors.toSet());
    listDataFiles().stream().filter(file -> !current.contains(file)).forEach(Location::delete);
  }

  /** Commits {@code files} as the ingest batch {@code ingestBatch}, and returns the new version. */
  public long append(Head head, List<DataFile> files, long ingestBatch) {
    if (head.version() >= 0) {
      addMissingColumns();
    }
    TransactionBuilder builder =
        createTransactionBuilder(appendOnly)
            .withTransactionId(createKernelEngine(), APPLICATION_ID, ingestBatch);
    Transaction transaction =
        (head.version() < 0 ? builder.withSchema(createKernelEngine(), schema) : builder)
            .build(createKernelEngine());
    return commit(transaction, createAddActions(transaction, files, true));
  }

  /**
   * Replaces files in one commit.
   *
   * @param dataChange whether the rows of {@code added} differ from those of {@code removed}
   */
  public void replace(List<DataFile> removed, List<DataFile> added, boolean dataChange) {
    replace(removed, added, dataChange, UnaryOperator.identity());
  }

  /** As {@link #append}, in a commit that also removes the files {@code removed}. */
  public long appendReplacing(List<DataFile> removed, List<DataFile> added, long ingestBatch) {
    return replace(
        removed,
        added,
        true,
        builder -> builder.withTransactionId(createKernelEngine(), APPLICATION_ID, ingestBatch));
  }

  private long replace(
      List<DataFile> removed,
      List<DataFile> added,
      boolean dataChange,
      UnaryOperator<TransactionBuilder> configure) {
    addMissingColumns();
    if (dataChange && appendOnly) {
      commit(createTransactionBuilder(false).build(createKernelEngine()), List.of());
    }
    Set<String> names =
        removed.stream().map(file -> file.path().getName()).collect(Collectors.toSet());
    Transaction transaction =
        configure
            .apply(createTransactionBuilder(appendOnly && !dataChange))
            .build(createKernelEngine());
    List<Row> actions = new ArrayList<>(createAddActions(transaction, added, dataChange));
    scanFiles(openTable().getLatestSnapshot(createKernelEngine()), file -> file).stream()
        .filter(file -> names.contains(getFileName(file)))
        .forEach(file -> actions.add(SparkInternals.createRemoveAction(file, dataChange)));
    long version = commit(transaction, actions);
    if (dataChange && appendOnly) {
      commit(createTransactionBuilder(true).build(createKernelEngine()), List.of());
    }
    return version;
  }

  /**
   * Updates the schema of a table that was created with fewer columns. Otherwise Spark SQL would
   * hide the new columns, and OPTIMIZE would drop them. Kernel's {@code withSchema} requires column
   * mapping, so this commits the metadata action itself.
   */
  private void addMissingColumns() {
    Snapshot snapshot = openTable().getLatestSnapshot(createKernelEngine());
    if (!snapshot.getSchema().fieldNames().containsAll(schema.fieldNames())) {
      commit(
          openTable()
              .createTransactionBuilder(createKernelEngine(), "Tandem", Operation.MANUAL_UPDATE)
              .build(createKernelEngine()),
          List.of(SparkInternals.createSchemaAction(snapshot, schema)));
    }
  }

  private TransactionBuilder createTransactionBuilder(boolean isAppendOnly) {
    return openTable()
        .createTransactionBuilder(createKernelEngine(), "Tandem", Operation.WRITE)
        .withTableProperties(
            createKernelEngine(),
            appendOnly ? Map.of("delta.appendOnly", String.valueOf(isAppendOnly)) : Map.of());
  }

  private long commit(Transaction transaction, List<Row> actions) {
    try {
      if (directory.exists()) {
        directory.sync();
      }
      TransactionCommitResult commit =
          transaction.commit(
              createKernelEngine(),
              CloseableIterable.inMemoryIterable(SparkInternals.toCloseableIterator(actions)));

      for (PostCommitHook hook : commit.getPostCommitHooks()) {
        if (hook.getType() == PostCommitHook.PostCommitHookType.CHECKPOINT) {
          hook.threadSafeInvoke(createKernelEngine());
        }
      }
      return commit.getVersion();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot commit to " + directory, e);
    }
  }

  private List<Row> createAddActions(
      Transaction transaction, List<DataFile> files, boolean dataChange) {
    Row state = transaction.getTransactionState(createKernelEngine());
    DataWriteContext target = Transaction.getWriteContext(createKernelEngine(), state, Map.of());
    List<DataFileStatus> added =
        files.stream()
            .map(file ->
                new DataFileStatus(
                    file.path().getName(),
                    file.bytes(),
                    System.currentTimeMillis(),
                    Optional.empty()))
            .toList();
    return Transaction.generateAppendActions(
            createKernelEngine(), state, SparkInternals.toCloseableIterator(added), target)
        .map(action -> SparkInternals.withDataChange(action, dataChange))
        .toInMemoryList();
  }

  private <T> List<T> scanFiles(Snapshot snapshot, Function<Row, T> reader) {
    return snapshot
        .getScanBuilder()
        .build()
        .getScanFiles(createKernelEngine())
        .flatMap(FilteredColumnarBatch::getRows)
        .map(reader)
        .toInMemoryList();
  }

  private static String getFileName(Row file) {
    return new org.apache.hadoop.fs.Path(SparkInternals.getFileStatus(file).getPath()).getName();
  }

  private Engine createKernelEngine() {
    Configuration configuration =
        CONFIGURATIONS.computeIfAbsent(
            directory.getHadoopSettings(),
            settings -> {
              Configuration created = new Configuration();
              settings.forEach(created::set);
              return created;
            });
    return DefaultEngine.create(new CommitFileIO(configuration, getLogDirectory()));
  }

  private Table openTable() {
    return Table.forPath(createKernelEngine(), directory.toHadoopPath());
  }

  private Location getLogDirectory() {
    return directory.resolve("_delta_log");
  }
}
