/**
 * The HTTP API: routing, security, request parsing and replies. It is the only package that knows
 * HTTP statuses. {@link dev.tandem.serving.http.HttpApi} starts the server, and {@code Routes}
 * lists the endpoints.
 */
@NullMarked
package dev.tandem.serving.http;

import org.jspecify.annotations.NullMarked;
