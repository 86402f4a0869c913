package dev.tandem.serving.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.features.value.Field;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.core.http.HttpServerRequest;
import java.net.URLDecoder;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decodes a request's path and query string. Malformed input gets status 400. */
final class UriDecoder {
  private UriDecoder() {}

  /** Returns the percent-decoded segments of {@code path}, and ignores one trailing slash. */
  static List<String> decodeSegments(String path) {
    String[] segments =
        path.substring(0, path.length() - (path.endsWith("/") ? 1 : 0)).split("/", -1);
    boolean isMisencoded = false;
    for (int i = 0; i < path.length(); i++) {
      isMisencoded |= path.charAt(i) > 127;
    }
    try {
      for (int i = 0; i < segments.length; i++) {
        if (segments[i].indexOf('%') >= 0) {
          segments[i] = URLDecoder.decode(segments[i].replace("+", "%2B"), UTF_8);
          isMisencoded |=
              segments[i].contains("\uFFFD")
                  && !path.toUpperCase(Locale.ROOT).contains("%EF%BF%BD");
        }
      }
    } catch (IllegalArgumentException _) {
      throw new HttpException(
          400, "The path has a % that starts no escape. Write a percent sign as %25.");
    }
    // Raw bytes outside ASCII, and escapes that are not UTF-8, would look up another key.
    if (isMisencoded) {
      throw new HttpException(
          400, "Ask for /v1/features/{view}/{key}, with each part percent-encoded as UTF-8.");
    }
    return Arrays.asList(segments);
  }

  /**
   * Parses the boolean query parameter {@code name}. Null is false, and an empty value is true.
   *
   * @throws HttpException with status 400 if {@code text} is not a boolean
   */
  static boolean parseFlag(String name, @Nullable String text) {
    try {
      return text != null
          && !Boolean.FALSE.equals(
              new Field(name, Type.Simple.BOOLEAN).parse(text, ZoneOffset.UTC));
    } catch (InvalidValueException e) {
      throw new HttpException(400, name + ": " + e.getReason() + ".");
    }
  }

  /** Returns the query parameters, with the last value of one that occurs several times. */
  static Map<String, String> decodeQuery(HttpServerRequest request) {
    Map<String, String> query = new HashMap<>();
    try {
      new QueryStringDecoder(request.uri())
          .parameters()
          .forEach((name, values) -> query.put(name, values.getLast()));
    } catch (IllegalArgumentException _) {
      throw new HttpException(
          400, "The query has a % that starts no escape. Write a percent sign as %25.");
    }
    return query;
  }
}
