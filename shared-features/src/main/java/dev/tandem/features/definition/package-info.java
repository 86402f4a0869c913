/**
 * Compiles the text of {@code tandem.yaml} to a plan. {@link DefinitionCompiler} is the entry
 * point.
 */
@NullMarked
package dev.tandem.features.definition;

import org.jspecify.annotations.NullMarked;
