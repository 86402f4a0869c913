/**
 * Measures which features need the speed layer, and which a periodic batch run can refresh. {@link
 * dev.tandem.freshness.FreshnessAdvisor} is the entry point.
 */
@NullMarked
package dev.tandem.freshness;

import org.jspecify.annotations.NullMarked;
