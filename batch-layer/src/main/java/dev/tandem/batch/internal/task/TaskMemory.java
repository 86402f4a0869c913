package dev.tandem.batch.internal.task;

/** Buffer sizes that let one task run on each core, whatever the heap's size. */
public final class TaskMemory {
  public static final long HEAP_BYTES_PER_CORE =
      Runtime.getRuntime().maxMemory() / Runtime.getRuntime().availableProcessors();

  /**
   * How many bytes a task buffers for sorting: 48 MiB, or less in a small heap. Growing, sorting
   * and emitting a buffer takes about four times as much.
   */
  public static final long SORT_BUFFER_BYTES =
      Math.clamp(HEAP_BYTES_PER_CORE / 16, 4 << 20, 48 << 20);

  /**
   * The size of a Parquet row group, which its writer buffers: 128 MiB, or less in a small heap.
   */
  public static final long ROW_GROUP_BYTES =
      Math.clamp(HEAP_BYTES_PER_CORE / 8, 24 << 20, 128 << 20);

  private TaskMemory() {}
}
