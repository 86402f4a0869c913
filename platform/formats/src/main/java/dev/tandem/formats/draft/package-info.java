/**
 * Implements {@code tandem init}: profiles a sample file, infers column types and roles, and
 * generates a draft definition. {@link DefinitionGenerator} is the entry point.
 */
@NullMarked
package dev.tandem.formats.draft;

import org.jspecify.annotations.NullMarked;
