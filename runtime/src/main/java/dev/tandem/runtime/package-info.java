/**
 * The Java API for operating a project, and the only code that wires the layers together.
 *
 * <p>Start at {@link dev.tandem.runtime.Operations}, which opens a {@link
 * dev.tandem.runtime.Workspace}. {@link dev.tandem.runtime.ServiceGroup} runs the long-running
 * services, and {@link dev.tandem.runtime.TandemClient} calls a running server. Nothing here prints
 * or ends the process.
 */
@NullMarked
package dev.tandem.runtime;

import org.jspecify.annotations.NullMarked;
