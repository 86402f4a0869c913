/** The web console's static files, and the rendering of reports as standalone HTML pages. */
@NullMarked
package dev.tandem.serving.console;

import org.jspecify.annotations.NullMarked;
