package dev.tandem.batch.internal.task;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The reduce side of a {@link Shuffle}. It merges blocks that are sorted by their first record, and
 * returns one record at a time, so an operator's output is consumed before it gets more input.
 */
final class SortedBlockMerger implements Iterator<ShuffleRecord> {
  private final Iterator<byte[]> blocks;
  private final PriorityQueue<SortedBlockCursor> openBlocks = new PriorityQueue<>();

  /** The next block of {@link #blocks}; no later block has a record before its first. */
  private @Nullable SortedBlockCursor unopened;

  /** The block with the smallest record; null at the end. */
  private @Nullable SortedBlockCursor current;

  /** The block with the smallest record among the others; null if there is none. */
  private @Nullable SortedBlockCursor nextSmallest;

  SortedBlockMerger(Iterator<byte[]> blocks) {
    this.blocks = blocks;
    this.unopened = readBlock();
    selectBlock();
  }

  @Override
  public boolean hasNext() {
    return current != null;
  }

  @Override
  public ShuffleRecord next() {
    SortedBlockCursor block = current;
    if (block == null) {
      throw new NoSuchElementException();
    }
    ShuffleRecord record = block.getCurrent();
    if (!block.advance()) {
      selectBlock();
    } else if (nextSmallest != null && block.compareTo(nextSmallest) > 0) {
      openBlocks.add(block);
      selectBlock();
    }
    return record;
  }

  private void selectBlock() {
    if (isUnopenedSmallest()) {
      current = unopened;
      unopened = readBlock();
    } else {
      current = openBlocks.poll();
    }
    nextSmallest = isUnopenedSmallest() ? unopened : openBlocks.peek();
  }

  private boolean isUnopenedSmallest() {
    return unopened != null
        && (openBlocks.isEmpty() || unopened.compareTo(openBlocks.element()) <= 0);
  }

  private @Nullable SortedBlockCursor readBlock() {
    return blocks.hasNext() ? new SortedBlockCursor(blocks.next()) : null;
  }
}
