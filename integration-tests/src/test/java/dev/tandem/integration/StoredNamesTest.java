package dev.tandem.integration;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.tandem.storage.document.StoredDocument;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Stored JSON must not depend on Java identifiers. */
class StoredNamesTest {
  @Test
  void everyStoredFieldAndConstantDeclaresItsName() {
    List<AnnotatedElement> members =
        new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.tandem")
                .stream()
                .filter(type -> type.isAnnotatedWith(StoredDocument.class))
                .flatMap(type -> findStoredMembers(type.reflect()))
                .toList();
    assertThat(members)
        .isNotEmpty()
        .allMatch(member ->
            member.isAnnotationPresent(JsonProperty.class)
                && !member.getAnnotation(JsonProperty.class).value().isEmpty());
  }

  private static Stream<AnnotatedElement> findStoredMembers(Type type) {
    return switch (type) {
      case ParameterizedType generic ->
          Arrays.stream(generic.getActualTypeArguments())
              .flatMap(StoredNamesTest::findStoredMembers);
      case Class<?> record when record.isRecord() ->
          Arrays.stream(record.getRecordComponents())
              .map(RecordComponent::getAccessor)
              .flatMap(accessor ->
                  Stream.concat(
                      Stream.of(accessor), findStoredMembers(accessor.getGenericReturnType())));
      case Class<?> other ->
          Arrays.stream(other.getFields())
              .filter(Field::isEnumConstant)
              .map(AnnotatedElement.class::cast);
      default -> throw new AssertionError("Unexpected stored type " + type);
    };
  }
}
