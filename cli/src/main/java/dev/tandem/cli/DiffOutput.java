package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import dev.tandem.features.plan.RemovedName;
import dev.tandem.runtime.DeploymentDiff;
import dev.tandem.runtime.DeploymentDiff.Action;
import dev.tandem.runtime.DeploymentDiff.Entry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Formats a {@link DeploymentDiff} for {@code plan} and {@code apply}. */
final class DiffOutput {
  private DiffOutput() {}

  static void print(DeploymentDiff diff, Console console) {
    if (!diff.changed()) {
      console.printLine("This definition is active. Nothing would change.");
      return;
    }
    console.printTable(
        "",
        diff.views().stream()
            .map(entry -> List.of(formatAction(entry), entry.view(), entry.reason()))
            .toList());
    diff.removals().stream()
        .filter(removal ->
            !diff.views().contains(new Entry(removal.name(), Action.REMOVE, ""))
                || removal.kind() != RemovedName.Kind.VIEW)
        .forEach(removal -> console.printLine("remove " + removal.describe()));
    if (!diff.buildsAnyView()) {
      console.printLine(
          "The definition has changed in what needs no building, such as names, derived features,"
              + " alerts or the gate.");
    }
    if (diff.startsNewSpeedLayer()) {
      console.printLine(
          "A new speed layer starts beside the old one, from where the batch view ends.");
    }
  }

  static Map<String, @Nullable Object> toJson(DeploymentDiff diff) {
    Map<String, Object> byName = new LinkedHashMap<>();
    for (Entry entry : diff.views()) {
      byName.put(
          entry.view(),
          diff.changed()
              ? Json.createObject("action", formatAction(entry), "why", entry.reason())
              : Json.createObject("action", "keep", "why", ""));
    }
    return Json.createObject(
        "changed",
        diff.changed(),
        "views",
        byName,
        "removed",
        diff.removals().stream()
            .map(removal ->
                Json.createObject(
                    "kind",
                    removal.kind().toString(),
                    "name",
                    removal.name(),
                    "of",
                    removal.owner()))
            .toList());
  }

  private static String formatAction(Entry entry) {
    return entry.action().name().toLowerCase(Locale.ROOT);
  }
}
