package dev.tandem.benchmarks.workload;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Thirty days of card payments. Each event is a function of its index alone, so the series supports
 * random access and continues past day 30 at the same rate.
 */
public final class Workload {
  public static final int DAYS = 30;

  private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
  private static final long DAY = Duration.ofDays(1).toMillis();
  private static final long SEED = 0x7A9DE3L << 32;
  private static final int MERCHANTS = 500;

  /** The distribution of the events' cards and timestamps. */
  public enum Distribution {
    ZIPF,
    UNIFORM,
    /** Every event has a unique card. */
    DISTINCT,
    /** As Zipf, with 30% of the events up to three days late. */
    LATE
  }

  private final Distribution distribution;
  private final int eventCount;
  private final int cardCount;
  private final double[] cumulativeZipfWeights;

  public Workload(Distribution distribution, int eventCount, int cardCount) {
    this.distribution = distribution;
    this.eventCount = eventCount;
    this.cardCount = cardCount;
    cumulativeZipfWeights =
        IntStream.rangeClosed(1, cardCount).mapToDouble(rank -> 1.0 / rank).toArray();
    for (int rank = 1; rank < cardCount; rank++) {
      cumulativeZipfWeights[rank] += cumulativeZipfWeights[rank - 1];
    }
  }

  public static long getMidnight(int day) {
    return START + day * DAY;
  }

  /** Returns the ID of the card with {@code rank}; under Zipf, the hottest has rank 0. */
  public static String formatCardId(long rank) {
    return "c" + rank;
  }

  public String getName() {
    return distribution.name().toLowerCase(Locale.ROOT) + "-" + eventCount + "-" + cardCount;
  }

  public int getEventCount() {
    return eventCount;
  }

  public int getCardCount() {
    return cardCount;
  }

  public int getQueryCount() {
    return Math.clamp(eventCount / 5, 100, 1_000_000);
  }

  public Payment generateEvent(long index) {
    SplittableRandom random = new SplittableRandom(SEED + index);
    String card = distribution == Distribution.DISTINCT ? formatCardId(index) : sampleCard(random);
    String merchant = "m" + random.nextInt(MERCHANTS);
    double amount = Math.ceil(Math.exp(8 + random.nextGaussian())) / 100;
    long delay =
        distribution == Distribution.LATE && random.nextDouble() < 0.3
            ? random.nextLong(3 * DAY)
            : 0;
    return new Payment("p" + index, card, merchant, amount, getSendTime(index) - delay);
  }

  public Stream<Payment> generateEvents(long from, long to) {
    return LongStream.range(from, to).mapToObj(this::generateEvent);
  }

  public Query generateQuery(long index) {
    SplittableRandom random = new SplittableRandom(-SEED + index);
    return new Query(sampleCard(random), START + random.nextLong(DAYS * DAY));
  }

  /** Returns lookups of the queries' cards, at timestamps in the hour before {@code day} starts. */
  public List<Query> generateLookups(int day, int count) {
    return IntStream.range(0, count)
        .mapToObj(index ->
            new Query(generateQuery(index).card(), getMidnight(day) - index * 7_919L % 3_600_000))
        .toList();
  }

  /** The index of the first event that is sent at or after a time. */
  public long findFirstIndexAt(long time) {
    long index = eventCount * (time - START) / (DAYS * DAY);
    return getSendTime(index) < time ? index + 1 : index;
  }

  private long getSendTime(long index) {
    double jitter = new SplittableRandom(2 * SEED + index).nextDouble();
    return START + (long) ((index + jitter) * DAYS * DAY / eventCount);
  }

  private String sampleCard(SplittableRandom random) {
    return formatCardId(
        switch (distribution) {
          case UNIFORM -> random.nextInt(cardCount);
          case DISTINCT -> random.nextInt(eventCount);
          case ZIPF, LATE -> {
            int found =
                Arrays.binarySearch(
                    cumulativeZipfWeights, random.nextDouble(cumulativeZipfWeights[cardCount - 1]));
            yield found < 0 ? -found - 1 : found;
          }
        });
  }
}
