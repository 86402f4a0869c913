package dev.tandem.storage.document;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a record that {@link JsonDocuments} stores as JSON. Each of its components, and each
 * component or constant of a type that it contains, declares its stored name with
 * {@code @JsonProperty}, so that renaming it in Java changes no stored data.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface StoredDocument {
  /** The format whose version the document carries. */
  StoredFormat value();
}
