package dev.tandem.benchmarks.stream;

import dev.tandem.benchmarks.process.CheckedRunnable;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.workload.FeatureSpec;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Payment;
import dev.tandem.benchmarks.workload.Query;
import dev.tandem.benchmarks.workload.ReferenceModel;
import dev.tandem.benchmarks.workload.Values;
import dev.tandem.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a peer that prints the windows of selected cards: the last windows must match the
 * reference.
 */
public final class WindowOutputVerifier implements BacklogThroughput.ExpectedOutput {
  private static final Pattern LINE =
      Pattern.compile("window (\\S+ \\d+ \\d+) (\\S+) (\\S+) (\\S+) (\\S+) ");
  private static final int LAST_EVENTS = 16;

  private final ServiceProcess peer;
  private final Workload workload;
  private final List<String> cards;
  private final List<Duration> lengths;
  private final Map<String, List<Double>> actualWindows = new HashMap<>();

  public WindowOutputVerifier(
      ServiceProcess peer, Workload workload, List<String> cards, List<Duration> lengths) {
    this.peer = peer;
    this.workload = workload;
    this.cards = cards;
    this.lengths = lengths;
  }

  /** Selects the hottest card and the cards of the last events in each partition. */
  public static List<String> selectCards(Workload workload, long end) {
    Stream<String> last =
        Stream.of(BacklogThroughput.WARM_UP_END, end)
            .map(workload::findFirstIndexAt)
            .flatMap(index -> workload.generateEvents(index - LAST_EVENTS, index))
            .map(Payment::card);
    return Stream.concat(Stream.of(Workload.formatCardId(0)), last).distinct().toList();
  }

  @Override
  public CheckedRunnable createCheck(long time) {
    // Only the shortest window ends where the warm-up does.
    List<Duration> ending = time == BacklogThroughput.WARM_UP_END ? lengths.subList(0, 1) : lengths;
    List<Map<String, @Nullable Object>> rows =
        ReferenceModel.computeValues(
            workload,
            time,
            List.of(FeatureViewSpec.createByCard("card", FeatureSpec.createStandard("", ending))),
            cards.stream().map(card -> new Query(card, time)).toList());
    Map<String, List<@Nullable Object>> expected = new HashMap<>();
    for (int i = 0; i < cards.size(); i++) {
      for (Duration length : ending) {
        List<@Nullable Object> values = new ArrayList<>();
        for (FeatureSpec feature : FeatureSpec.createStandard("", List.of(length))) {
          values.add(rows.get(i).get(feature.name()));
        }
        // Peers print no empty window.
        if (!values.contains(null)) {
          expected.put(cards.get(i) + " " + time / 1000 + " " + length.toSeconds(), values);
        }
      }
    }

    return () -> {
      for (MatchResult line : peer.drainMatches(LINE)) {

        actualWindows.put(
            line.group(1),
            IntStream.rangeClosed(2, 5).mapToObj(line::group).map(Double::valueOf).toList());
      }
      expected.forEach(
          (window, values) -> Values.requireEqual(window, values, actualWindows.get(window)));
    };
  }
}
