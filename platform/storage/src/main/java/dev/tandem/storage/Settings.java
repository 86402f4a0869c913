package dev.tandem.storage;

import static java.util.Objects.requireNonNull;

import dev.tandem.features.error.NameSuggestions;
import dev.tandem.features.error.UsageException;
import dev.tandem.storage.io.Uris;
import java.io.IOException;
import java.io.StringReader;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;

/**
 * The operational settings of a project: those of a properties file, overridden by {@code TANDEM_*}
 * environment variables. Immutable.
 */
public final class Settings {
  public static final String FILE_NAME = "tandem.properties";

  private static final String VARIABLE_PREFIX = "TANDEM_";

  /** A setting named {@code <group>.<property>} is passed to that library as {@code <property>}. */
  private static final List<String> GROUPS = List.of("kafka", "spark", "hadoop");

  private static final List<String> NAMES =
      List.of(
          "environment",
          "kafka",
          "lake",
          "state",
          "store",
          "store.password",
          "registry",
          "registry.user",
          "registry.password",
          "listen",
          "tokens.read",
          "tokens.write",
          "tokens.admin",
          "tls.certificate",
          "tls.key",
          "server",
          "server.token",
          "server.certificate",
          "webhook",
          "webhook.token",
          "mqtt",
          "mqtt.user",
          "mqtt.password");

  /** The settings whose values are URIs, with their allowed schemes. */
  private static final Map<String, List<String>> SCHEMES =
      Map.of(
          "store",
          List.of("redis", "rediss"),
          "mqtt",
          List.of("mqtt", "mqtts"),
          "registry",
          List.of("https", "http"),
          "webhook",
          List.of("https", "http"),
          "server",
          List.of("http", "https"));

  private final Map<String, String> values;

  /** Wraps {@code values}, by setting name, without validating them. */
  public Settings(Map<String, String> values) {
    this.values = Map.copyOf(values);
  }

  /**
   * Reads the file that TANDEM_SETTINGS names, or else {@link #FILE_NAME} if it exists.
   *
   * @param projectDirectory the project directory
   * @param environment the environment variables
   * @throws UsageException if the file cannot be read, or has an unknown or invalid setting
   */
  public static Settings load(Path projectDirectory, Map<String, String> environment) {
    Map<String, String> values = new HashMap<>();
    String configuredFile = environment.getOrDefault(VARIABLE_PREFIX + "SETTINGS", "");
    Path file =
        configuredFile.isBlank() ? projectDirectory.resolve(FILE_NAME) : Path.of(configuredFile);
    if (!configuredFile.isBlank() || Files.exists(file)) {
      values.putAll(readFile(file));
    }
    environment.forEach((variable, value) -> {
      if (variable.startsWith(VARIABLE_PREFIX) && isKnown(toSettingName(variable))) {
        values.put(toSettingName(variable), value);
      }
    });
    values.replaceAll((_, value) -> value.strip());
    // An empty value unsets a Tandem setting, but is passed on to a library.
    values
        .entrySet()
        .removeIf(setting -> setting.getValue().isEmpty() && NAMES.contains(setting.getKey()));
    Settings settings = new Settings(values);
    SCHEMES.keySet().forEach(settings::findUri);
    settings.findEnvironment();
    return settings;
  }

  /**
   * Returns the setting {@code environment}; empty for the default environment.
   *
   * @throws UsageException if the value cannot be part of a topic name or a Redis key
   */
  public Optional<String> findEnvironment() {
    Optional<String> environment = find("environment");
    if (environment.isPresent() && !environment.get().matches("[a-z0-9][a-z0-9-]{0,39}")) {
      throw new UsageException(
          "The setting 'environment' is '"
              + environment.get()
              + "'. Use up to 40 lowercase letters, digits and hyphens, starting with a letter or a"
              + " digit.");
    }
    return environment;
  }

  /** Returns the value of the setting {@code name}, or empty if it is not set. */
  public Optional<String> find(String name) {
    return Optional.ofNullable(values.get(name));
  }

  /**
   * Returns the setting {@code name} as a URI, or empty if it is not set.
   *
   * @throws UsageException if it has another scheme or no host, or contains a password, which error
   *     messages would show
   */
  public Optional<URI> findUri(String name) {
    List<String> schemes = requireNonNull(SCHEMES.get(name));
    return find(name)
        .map(text -> {
          try {
            URI address = new URI(text);
            if (schemes.contains(String.valueOf(address.getScheme()))
                && address.getHost() != null
                && !Uris.hasPassword(text)) {
              return address;
            }
          } catch (URISyntaxException _) {
            // Reported below, without the text.
          }
          throw new UsageException(
              "The setting '"
                  + name
                  + "' is an address such as "
                  + schemes.getFirst()
                  + "://host:port, and starts with "
                  + String.join(" or ", schemes)
                  + ". A host's name has no underscore. A password goes in a setting of its own;"
                  + " docs/operations.md lists them.");
        });
  }

  /** Returns the settings that start with {@code name} and a dot, without that prefix. */
  public Map<String, String> getGroup(String name) {
    return values.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(name + "."))
        .collect(
            Collectors.toUnmodifiableMap(
                entry -> entry.getKey().substring(name.length() + 1), Map.Entry::getValue));
  }

  private static Map<String, String> readFile(Path file) {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(Files.readString(file).replaceFirst("^\uFEFF", "")));
    } catch (IOException | IllegalArgumentException e) {
      throw new UsageException(
          "Cannot read the settings in "
              + file
              + " ("
              + e
              + "). They are UTF-8 lines of 'name = value', with a backslash written twice.");
    }
    for (String name : properties.stringPropertyNames()) {
      if (!isKnown(name)) {
        // A value that was broken over two lines would be read as a name, and may be a secret.
        String hint = NameSuggestions.suggest(name, NAMES);
        throw new UsageException(
            file
                + ": "
                + (name.matches("[a-z.]{1,30}") && !properties.getProperty(name, "").isEmpty()
                    ? "'" + name + "' is not a setting. "
                    : "a line starts with no setting's name. ")
                + (name.equals("port") ? "Give the port as --port." : hint));
      }
    }
    return properties.stringPropertyNames().stream()
        .collect(
            Collectors.toMap(name -> name, name -> requireNonNull(properties.getProperty(name))));
  }

  /**
   * A segment with lowercase letters keeps its case, as in TANDEM_SPARK_executor_memoryOverhead.
   */
  private static String toSettingName(String variable) {
    return Arrays.stream(
            variable.substring(VARIABLE_PREFIX.length()).replace("__", "-").split("_", -1))
        .map(segment ->
            segment.equals(segment.toUpperCase(Locale.ROOT))
                ? segment.toLowerCase(Locale.ROOT)
                : segment)
        .collect(Collectors.joining("."));
  }

  private static boolean isKnown(String name) {
    return NAMES.contains(name) || GROUPS.stream().anyMatch(group -> name.startsWith(group + "."));
  }
}
