package dev.tandem.batch.training;

import dev.tandem.batch.internal.task.PartitionOperator;
import dev.tandem.batch.internal.task.PartitionedInput;
import dev.tandem.batch.internal.task.PayloadChunks;
import dev.tandem.batch.internal.task.ShuffleRecord;
import dev.tandem.features.codec.ValueCodec;
import dev.tandem.features.plan.FeatureQuery;
import dev.tandem.features.value.Type;
import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Joins the query results of one chunk, sorted by row, to its spooled rows, and writes the chunk's
 * part file.
 */
final class RowAssembler implements PartitionOperator<ShuffleRecord, Location> {
  private final FeatureQuery query;
  private final Location part;
  private final List<List<Type>> types;
  private final List<@Nullable Object[]> emptyValues = new ArrayList<>();
  private final List<@Nullable Object[]> valuesByRead;
  private final Iterator<KeyValueFile.Entry> rows;
  private final PartWriter writer;
  private final PayloadChunks resultChunks = new PayloadChunks();
  private int rowIndex;

  RowAssembler(FeatureQuery query, OutputLayout layout, Location directory, KeyValueFile chunk) {
    this.query = query;
    this.part = directory.resolve(UUID.randomUUID() + ".part");
    this.types = query.getReads().stream().map(read -> read.aggregation().getValueTypes()).toList();
    query.getReads().forEach(read -> emptyValues.add(read.evaluator().evaluate(List.of(), 0)));
    this.valuesByRead = new ArrayList<>(emptyValues);
    this.rows = PartitionedInput.closeOnTaskCompletion(chunk.open(directory));
    this.writer = PartitionedInput.closeOnTaskCompletion(PartWriter.open(layout, query, part));
  }

  @Override
  public void accept(ShuffleRecord result, Consumer<Location> out) {
    while (rowIndex < (int) result.order()) {
      writeRow();
    }
    byte[] values = resultChunks.join(result.payload());
    if (values != null) {
      int read = (int) (result.detail() >> PointInTimeJoinOperator.CHUNK_INDEX_BITS);
      valuesByRead.set(read, ValueCodec.readRow(types.get(read), values));
    }
  }

  @Override
  public void finish(Consumer<Location> out) {
    while (rows.hasNext()) {
      writeRow();
    }
    // The writer is closed on task completion, and a failure to close it fails the task.
    out.accept(part);
  }

  private void writeRow() {
    KeyValueFile.Entry entry = rows.next();
    @Nullable Object[] requestValues = ValueCodec.readRow(query.getRequestTypes(), entry.key());
    @Nullable Object[] values = query.evaluateOutputs(requestValues, valuesByRead);
    query.requireValues(requestValues, values);
    try {
      writer.writeRow(entry.value(), requestValues, values);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + part, e);
    }
    Collections.copy(valuesByRead, emptyValues);
    rowIndex++;
  }
}
