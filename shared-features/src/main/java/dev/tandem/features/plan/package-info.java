/**
 * The immutable model of a compiled definition, which every layer executes. {@link Plan} is its
 * root, and {@link FeatureQuery} evaluates a request against it.
 */
@NullMarked
package dev.tandem.features.plan;

import org.jspecify.annotations.NullMarked;
