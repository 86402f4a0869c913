package dev.tandem.parity;

import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.Timeline;
import java.util.HashMap;
import java.util.Map;

/** The timeline pages of one key, in memory. */
final class TimelinePages implements PageCodec.PageSink {
  final Map<Long, byte[]> pages = new HashMap<>();
  private long lastPage;
  long bytesRead;

  @Override
  public long allocatePage() {
    return ++lastPage;
  }

  @Override
  public void writePage(long page, byte[] bytes) {
    pages.put(page, bytes);
  }

  Timeline openTimeline(AggregationSchema schema) {
    PageCodec.PageLoader source =
        page -> {
          bytesRead += pages.get(page).length;
          return PageCodec.read(schema, pages.get(page));
        };
    return new Timeline(
        schema, pages.containsKey(PageCodec.ROOT) ? source.load(PageCodec.ROOT) : null, source);
  }

  int getLargestPageBytes() {
    return pages.values().stream().mapToInt(page -> page.length).max().orElseThrow();
  }
}
