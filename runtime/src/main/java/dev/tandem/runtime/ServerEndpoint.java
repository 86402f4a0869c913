package dev.tandem.runtime;

import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;

/** The address, port and security settings of a server that has not started yet. Immutable. */
public final class ServerEndpoint {
  public static final int DEFAULT_PORT = 7070;

  private final HttpSecurity security;
  private final int port;

  private ServerEndpoint(HttpSecurity security, int port) {
    this.security = security;
    this.port = port;
  }

  /**
   * Validates the settings and checks that {@code port} is free, so that a mistake is reported
   * before anything slow starts. The port is not held.
   *
   * @param port 0 for any free port
   * @throws TandemException if the port is invalid or in use, or the settings are invalid
   */
  public static ServerEndpoint resolve(Workspace workspace, int port) {
    HttpSecurity security = new HttpSecurity(workspace.getSettings());
    return new ServerEndpoint(security, HttpApi.findFreePort(security, port));
  }

  HttpSecurity getSecurity() {
    return security;
  }

  int getPort() {
    return port;
  }
}
