package dev.tandem.features.definition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonSchemaTest {
  private static final Path FILE = Path.of("../docs/tandem.schema.json");

  private static Schema loadSchema() throws IOException {
    return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
        .getSchema(Files.readString(FILE));
  }

  @ParameterizedTest
  @ValueSource(strings = {"card-fraud", "bike-demand", "visits", "freezers"})
  void acceptsTheExamplesAndNotATypo(String example) throws IOException {
    String text = Files.readString(Path.of("../examples", example, "tandem.yaml"));
    assertThat(loadSchema().validate(text, InputFormat.YAML)).isEmpty();
    assertThat(loadSchema().validate(text.replace("window: s", "window: z"), InputFormat.YAML))
        .isNotEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          name: | /properties
          time: | /$defs/source/properties
          source: | /$defs/view/properties
          agg: | /$defs/feature/properties
          """)
  void listsTheKeysThatTheCompilerAccepts(String key, String pointer) throws IOException {
    String text =
        "{name: t, sources: {s: {time: ts, columns: {ts: timestamp}}}, views: {v: {source: s, key:"
            + " [], features: {n: {agg: count(*), window: lifetime}}}}}";
    List<String> keys =
        new ObjectMapper()
            .readTree(FILE.toFile()).at(pointer).properties().stream()
                .map(Map.Entry::getKey)
                .toList();
    assertThatThrownBy(() -> DefinitionCompiler.compile(text.replace(key, "zzzzzzzz: 1, " + key)))
        .satisfies(failure ->
            assertThat(failure.getMessage().replaceAll(".*Choose from: |\\.$", "").split(", ", -1))
                .containsExactlyInAnyOrderElementsOf(keys));
  }
}
