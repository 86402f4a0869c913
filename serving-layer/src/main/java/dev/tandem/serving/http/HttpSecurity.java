package dev.tandem.serving.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.error.UsageException;
import dev.tandem.storage.Settings;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A server's listen address, TLS configuration and bearer tokens, and the checks that apply them to
 * a request. Immutable. Neither {@code toString} nor an error message discloses a token.
 */
public final class HttpSecurity {
  /** Listens on the loopback address, with no tokens and no TLS. */
  public static final HttpSecurity LOCAL = new HttpSecurity(new Settings(Map.of()));

  private static final int MIN_TOKEN_LENGTH = 16;
  private static final Pattern LOOPBACK_HOST =
      Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[::1]");

  /** What a token allows. {@link #ADMIN} allows everything. */
  enum TokenScope {
    READ,
    WRITE,
    ADMIN;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private final InetAddress address;
  private final Map<TokenScope, List<byte[]>> tokens = new EnumMap<>(TokenScope.class);
  private final @Nullable PemKeyCertOptions tls;

  /**
   * Reads the settings {@code listen}, {@code tokens.*} and {@code tls.*}.
   *
   * @throws UsageException if one is invalid, or a non-loopback address has no tokens
   */
  public HttpSecurity(Settings settings) {
    String host = settings.find("listen").orElse("127.0.0.1");
    try {
      address = InetAddress.getAllByName(host)[0];
    } catch (UnknownHostException _) {
      throw new UsageException(
          "The setting 'listen' is an address of this machine, such as 0.0.0.0, without a port. '"
              + host
              + "' is none.");
    }
    for (TokenScope scope : TokenScope.values()) {
      settings
          .find("tokens." + scope)
          .ifPresent(list ->
              tokens.put(
                  scope,
                  Pattern.compile("\\s*,\\s*")
                      .splitAsStream(list)
                      .map(token -> validateToken(scope, token))
                      .toList()));
    }
    if (tokens.keySet().equals(Set.of(TokenScope.WRITE))) {
      throw new UsageException(
          "With tokens.write alone, nobody could look anything up. Set tokens.read or tokens.admin"
              + " too.");
    }
    if (!address.isLoopbackAddress() && tokens.isEmpty()) {
      throw new UsageException(
          "Listening on "
              + host
              + " lets other machines call the server, so it needs tokens. Set tokens.read,"
              + " tokens.write or tokens.admin to a secret such as 'openssl rand -hex 24' gives.");
    }
    tls =
        settings.find("tls.certificate").isEmpty() && settings.find("tls.key").isEmpty()
            ? null
            : new PemKeyCertOptions()
                .setCertValue(readPemFile(settings, "tls.certificate"))
                .setKeyValue(readPemFile(settings, "tls.key"));
  }

  /** Returns the base URL at which this machine reaches a server on {@code port}. */
  public String getUrl(int port) {
    String host = address.isAnyLocalAddress() ? "127.0.0.1" : address.getHostAddress();
    return (tls == null ? "http://" : "https://")
        + (host.contains(":") ? "[" + host + "]" : host)
        + ":"
        + port;
  }

  InetAddress getAddress() {
    return address;
  }

  HttpServerOptions configureTls(HttpServerOptions options) {
    return tls == null ? options : options.setSsl(true).setKeyCertOptions(tls);
  }

  /**
   * Rejects cross-origin browser requests with status 403. Without tokens it also rejects any Host
   * header but a loopback name, which prevents DNS rebinding.
   */
  void checkOrigin(HttpServerRequest request) {
    String host = request.getHeader(HttpHeaders.HOST);
    String origin = request.getHeader(HttpHeaders.ORIGIN);
    String site = request.getHeader("sec-fetch-site");
    boolean isCrossOrigin =
        (origin != null && !origin.equals("http://" + host) && !origin.equals("https://" + host))
            || (site != null
                && site.endsWith("-site")
                && !"document".equals(request.getHeader("sec-fetch-dest")));
    if (isCrossOrigin) {
      throw new HttpException(403, "This server does not answer pages from other origins.");
    }
    HostAndPort authority = request.authority();
    if (tokens.isEmpty()
        && host != null
        && (authority == null
            || !(authority.host().equals("127.0.0.1")
                || LOOPBACK_HOST.matcher(authority.host()).matches()))) {
      throw new HttpException(
          403, "Without tokens this server answers only at localhost or 127.0.0.1.");
    }
  }

  boolean isAuthorized(HttpServerRequest request, TokenScope scope) {
    return tokens.isEmpty() || hasToken(request, scope) || hasToken(request, TokenScope.ADMIN);
  }

  /**
   * Throws status 401 if the request has no valid token, or 403 if its token lacks {@code scope}.
   */
  void requireScope(HttpServerRequest request, TokenScope scope) {
    if (isAuthorized(request, scope)) {
      return;
    }
    if (Arrays.stream(TokenScope.values()).anyMatch(other -> hasToken(request, other))) {
      throw new HttpException(403, "This call needs a token with the " + scope + " scope.");
    }
    request.response().putHeader("www-authenticate", "Bearer");
    throw new HttpException(
        401,
        "This call needs a token with the "
            + scope
            + " scope, in the header 'Authorization: Bearer TOKEN'. Commands take it from the"
            + " setting 'server.token'.");
  }

  private boolean hasToken(HttpServerRequest request, TokenScope scope) {
    String header = request.getHeader(HttpHeaders.AUTHORIZATION);
    if (header == null || !header.regionMatches(true, 0, "Bearer ", 0, 7)) {
      return false;
    }
    byte[] presentedToken = header.substring(7).strip().getBytes(UTF_8);
    return tokens.getOrDefault(scope, List.of()).stream()
        .anyMatch(token -> MessageDigest.isEqual(presentedToken, token));
  }

  private static byte[] validateToken(TokenScope scope, String token) {
    if (!token.matches("\\p{Graph}{" + MIN_TOKEN_LENGTH + ",}")) {
      throw new UsageException(
          "Each token in tokens."
              + scope
              + " has "
              + MIN_TOKEN_LENGTH
              + " or more ASCII characters and no space. Make one with 'openssl rand -hex 24'.");
    }
    return token.getBytes(UTF_8);
  }

  private static Buffer readPemFile(Settings settings, String settingName) {
    String file =
        settings
            .find(settingName)
            .orElseThrow(() ->
                new UsageException(
                    "TLS needs both tls.certificate and tls.key, each the path of a PEM file."));
    try {
      return Buffer.buffer(Files.readAllBytes(Path.of(file)));
    } catch (IOException e) {
      // The setting may hold the key itself, by mistake.
      throw new UsageException(
          "Cannot read the file that "
              + settingName
              + " names ("
              + e.getClass().getSimpleName()
              + "). It is the path of a PEM file.");
    }
  }
}
