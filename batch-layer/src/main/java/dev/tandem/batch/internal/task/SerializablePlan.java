package dev.tandem.batch.internal.task;

import dev.tandem.features.definition.DefinitionCompiler;
import dev.tandem.features.plan.Plan;
import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A plan that can be sent to Spark tasks. Only its definition text is serialized, and each JVM
 * compiles that once.
 */
public record SerializablePlan(String text) implements Serializable {
  private static final Map<String, Plan> PLANS_BY_TEXT = new ConcurrentHashMap<>();

  public static SerializablePlan of(Plan plan) {
    PLANS_BY_TEXT.putIfAbsent(plan.text(), plan);
    return new SerializablePlan(plan.text());
  }

  public Plan getPlan() {
    return PLANS_BY_TEXT.computeIfAbsent(text, DefinitionCompiler::compile);
  }
}
