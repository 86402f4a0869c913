package dev.tandem.features.timeline;

import java.util.ArrayList;
import java.util.List;

/** A page store on the heap, for tests in this module, which has no file I/O. */
final class InMemoryPageStore implements PageStore {
  private final List<byte[]> pages = new ArrayList<>();

  @Override
  public long allocatePage() {
    pages.add(new byte[0]);
    return pages.size() - 1L;
  }

  @Override
  public void writePage(long page, byte[] bytes) {
    pages.set((int) page, bytes);
  }

  @Override
  public byte[] readPage(long page) {
    return pages.get((int) page);
  }

  @Override
  public void close() {
    pages.clear();
  }
}
