package dev.tandem.features.expression;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** Maps names to scalar functions. Immutable and thread-safe; no parameter or result is null. */
public final class ScalarFunctionRegistry {
  /** Casts take a data type instead of a value, so the compiler binds them itself. */
  static final List<String> CAST_NAMES = List.of("cast", "try_cast");

  private static final Pattern NAME = Pattern.compile("[a-z_][a-z0-9_]*");
  private static final Set<String> RESERVED_NAMES =
      Set.of("case", "not", "when", "cast", "try_cast");
  private static final ScalarFunctionRegistry BUILT_IN = createBuiltIn();

  private final Map<String, ScalarFunction> functions;
  private final Set<String> names;

  private ScalarFunctionRegistry(Map<String, ScalarFunction> functions) {
    this.functions = new LinkedHashMap<>(functions);
    Set<String> allNames = new LinkedHashSet<>(CAST_NAMES);
    allNames.addAll(functions.keySet());
    this.names = Collections.unmodifiableSet(allNames);
  }

  /** Returns the registry of the built-in functions. */
  public static ScalarFunctionRegistry getBuiltIn() {
    return BUILT_IN;
  }

  /** Returns the callable names, in lower case and in registration order. Unmodifiable. */
  public Set<String> getNames() {
    return names;
  }

  /** Returns a new builder that contains this registry's functions. */
  public Builder toBuilder() {
    Builder builder = new Builder();
    builder.functions.putAll(functions);
    return builder;
  }

  /** Returns the function for a {@code name} that the parser has validated. */
  ScalarFunction get(String name) {
    return Objects.requireNonNull(functions.get(name), name);
  }

  private static ScalarFunctionRegistry createBuiltIn() {
    Builder builder = new Builder();
    Conditionals.registerAll(builder);
    MathFunctions.registerAll(builder);
    StringFunctions.registerAll(builder);
    TimeFunctions.registerAll(builder);
    CollectionFunctions.registerAll(builder);
    return builder.build();
  }

  /** Collects the functions of a registry. Not thread-safe. */
  public static final class Builder {
    private final Map<String, ScalarFunction> functions = new LinkedHashMap<>();

    private Builder() {}

    /**
     * Adds {@code function}, and returns this builder.
     *
     * @param name a lower-case identifier; calls match it in any letter case
     * @throws IllegalArgumentException if {@code name} is invalid, reserved or already registered
     */
    public Builder register(String name, ScalarFunction function) {
      if (!NAME.matcher(name).matches() || RESERVED_NAMES.contains(name)) {
        throw new IllegalArgumentException(
            "Function name '" + name + "' is reserved or does not match " + NAME + ".");
      }
      if (functions.putIfAbsent(name, function) != null) {
        throw new IllegalArgumentException("Function '" + name + "' is already registered.");
      }
      return this;
    }

    /** Returns a registry that later changes to this builder do not affect. */
    public ScalarFunctionRegistry build() {
      return new ScalarFunctionRegistry(functions);
    }
  }
}
