/** A project, its settings, and the identity that binds its lake to one environment. */
@NullMarked
package dev.tandem.storage;

import org.jspecify.annotations.NullMarked;
