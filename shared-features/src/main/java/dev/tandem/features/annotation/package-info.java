/** Annotations that describe the modules' API boundaries. */
@NullMarked
package dev.tandem.features.annotation;

import org.jspecify.annotations.NullMarked;
