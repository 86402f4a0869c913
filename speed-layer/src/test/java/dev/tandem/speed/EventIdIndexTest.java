package dev.tandem.speed;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventIdIndexTest {
  private static final int IDS_PER_BLOCK = 200;

  @TempDir Path directory;

  @Test
  void findsEveryLiveIdThroughGrowthAndRemoval() {
    Random random = new Random(3);
    Map<Long, Long> blockByHash = new HashMap<>();
    Deque<long[]> liveBlocks = new ArrayDeque<>();
    try (EventIdIndex index = new EventIdIndex(directory)) {
      for (long block = 0; block < 3_000; block++) {
        index.beginBlock(block);
        liveBlocks.add(random.longs(IDS_PER_BLOCK).toArray());
        for (long hash : liveBlocks.getLast()) {
          index.addId(hash, block);
          blockByHash.put(hash, block);
        }
        if (liveBlocks.size() > 1_500) {
          index.removeBlock(block + 1 - liveBlocks.size(), IDS_PER_BLOCK);
          Arrays.stream(liveBlocks.remove()).forEach(blockByHash::remove);
        }
      }
      Map<Long, Long> found = new HashMap<>();
      blockByHash
          .keySet()
          .forEach(hash ->
              found.put(
                  hash,
                  index.searchBlocks(
                      hash, block -> block == blockByHash.get(hash) ? block : null)));
      assertThat(found.equals(blockByHash)).isTrue();
      assertThat(random.longs(10_000).mapToObj(hash -> index.searchBlocks(hash, block -> block)))
          .containsOnlyNulls();
      assertThat(directory).isEmptyDirectory();
    }
  }

  @Test
  void searchesEveryBlockThatHasTheHash() {
    try (EventIdIndex index = new EventIdIndex(directory)) {
      // The last slot, so that the search wraps around.
      long hash = -1;
      for (long block = 7; block < 10; block++) {
        index.beginBlock(block);
        index.addId(hash, block);
      }
      assertThat(index.<Long>searchBlocks(hash, block -> block == 9 ? block : null)).isEqualTo(9);
      assertThat(index.<Long>searchBlocks(hash, block -> block == 6 ? block : null)).isNull();
    }
  }
}
