package dev.tandem.serving;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Plan;
import dev.tandem.features.plan.Source;
import dev.tandem.features.timeline.PageCodec;
import dev.tandem.features.timeline.WindowEvaluator;
import dev.tandem.features.value.Micros;
import dev.tandem.serving.store.StoreReader;
import dev.tandem.storage.catalog.CorrectionReason;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.catalog.StoreKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the live values of every key in two merged views that are at the same offsets. */
final class CutoverVerifier {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  private static final int MAX_EXAMPLES = 5;

  /** The root pages of one layer in one store. */
  private record Roots(StoreReader store, byte kind) {}

  private final Plan plan;
  private final MergedView previousView;
  private final Manifest manifest;
  private final StoreReader nextStore;

  private final List<WindowEvaluator> evaluators;
  private final long evaluationTime;
  private final Map<CorrectionReason, Long> differenceCounts =
      new EnumMap<>(CorrectionReason.class);
  private final List<String> examples = new ArrayList<>();
  private long keyCount;
  private @Nullable String incompleteReason;

  /**
   * Creates a verifier. Neither {@code previousView} nor {@code nextStore} may change while it
   * runs.
   *
   * @param nextStore the stores of the merged view of {@code manifest}
   */
  CutoverVerifier(Plan plan, MergedView previousView, Manifest manifest, StoreReader nextStore) {
    this.plan = plan;
    this.previousView = previousView;
    this.manifest = manifest;
    this.nextStore = nextStore;

    this.evaluators =
        plan.aggregations().stream()
            .map(aggregation -> new WindowEvaluator(aggregation.getSchema()))
            .toList();
    Manifest previousManifest = previousView.getManifest();
    this.evaluationTime =
        Math.max(
            manifest.asOf(),
            previousManifest == null ? Micros.MIN : previousManifest.earliestLookupTime());
  }

  /** Compares each key once, until the timeout or until {@code isStopping} returns true. */
  CutoverReport compareAllKeys(BooleanSupplier isStopping) {
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    List<Roots> scannedRoots = new ArrayList<>();
    for (StoreReader store : List.of(previousView.getStore(), nextStore)) {
      for (byte kind : new byte[] {StoreKeys.BATCH, StoreKeys.SPEED}) {
        store.scan(
            kind,
            pageKey -> {
              byte[] key = StoreKeys.extractRootEntityKey(pageKey);
              if (key != null
                  && scannedRoots.stream()
                      .allMatch(roots ->
                          roots
                                  .store()
                                  .get(StoreKeys.encodePageKey(roots.kind(), key, PageCodec.ROOT))
                              == null)) {
                compareKey(key);
              }
              if (System.nanoTime() - deadline > 0 || isStopping.getAsBoolean()) {
                incompleteReason = "time ran out";
              }
              return incompleteReason == null;
            });
        scannedRoots.add(new Roots(store, kind));
      }
    }
    return new CutoverReport(
        previousView.getVersion(),
        manifest.version(),
        keyCount,
        incompleteReason,
        differenceCounts,
        examples);
  }

  private void compareKey(byte[] key) {
    keyCount++;
    Aggregation aggregation = plan.getAggregationForKey(key);
    WindowEvaluator evaluator = evaluators.get(aggregation.getIndex());
    @Nullable Object[] previousManifest = evaluateKey(previousView.getStore(), evaluator, key);
    @Nullable Object[] after = evaluateKey(nextStore, evaluator, key);
    int featureIndex = Arrays.mismatch(previousManifest, after);
    if (featureIndex >= 0) {
      CorrectionReason reason = findCorrectionReason(aggregation.getView().source(), key);
      differenceCounts.merge(reason, 1L, Long::sum);
      if (reason == CorrectionReason.UNEXPLAINED && examples.size() < MAX_EXAMPLES) {
        examples.add(
            String.format(
                Locale.ROOT,
                "%s of %.200s at %s was %.200s and is %.200s",
                evaluator.getSchema().features().get(featureIndex).name(),
                Json.toText(aggregation.decodeKey(key)),
                Micros.format(evaluationTime),
                Json.toText(previousManifest[featureIndex]),
                Json.toText(after[featureIndex])));
      }
    }
  }

  private @Nullable Object[] evaluateKey(StoreReader store, WindowEvaluator evaluator, byte[] key) {
    return evaluator.evaluate(
        Stream.of(StoreKeys.BATCH, StoreKeys.SPEED)
            .map(layer -> PageCache.openUncachedTimeline(store, evaluator.getSchema(), layer, key))
            .toList(),
        evaluationTime);
  }

  private CorrectionReason findCorrectionReason(Source source, byte[] key) {
    // A replaced file's events are gone from the event table, so their keys are not marked.
    boolean isFileReplaced =
        requireNonNull(manifest.sources().get(source.name())).lastReplacingBatch()
            > previousView.getLastIngestBatch(source);
    return Arrays.stream(CorrectionReason.values())
        .filter(reason -> nextStore.get(StoreKeys.encodeCorrectionKey(key, reason)) != null)
        .findFirst()
        .orElse(isFileReplaced ? CorrectionReason.IMPORT : CorrectionReason.UNEXPLAINED);
  }
}
