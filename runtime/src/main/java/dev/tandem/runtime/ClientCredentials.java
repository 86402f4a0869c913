package dev.tandem.runtime;

import dev.tandem.features.error.UsageException;
import dev.tandem.storage.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.TrustManagerFactory;

/** Configures an HTTP connection with the client's bearer token and trusted certificates. */
final class ClientCredentials {
  private ClientCredentials() {}

  /**
   * Without the setting {@code server}, the server is local, so its own token and certificate are
   * used.
   */
  static void applyTo(HttpURLConnection connection, Settings settings) {
    boolean isLocalServer = settings.find("server").isEmpty();
    settings
        .find("server.token")
        .or(() ->
            settings
                .find("tokens.admin")
                .or(() -> settings.find("tokens.read"))
                .filter(_ -> isLocalServer))
        .map(tokens -> tokens.split(",", -1)[0].replaceAll("\\P{Graph}", ""))
        .ifPresent(token -> connection.setRequestProperty("Authorization", "Bearer " + token));
    Optional<String> certificate =
        settings.find(isLocalServer ? "tls.certificate" : "server.certificate");
    if (certificate.isPresent() && connection instanceof HttpsURLConnection secure) {
      trustCertificates(secure, Path.of(certificate.get()));
    }
  }

  private static void trustCertificates(HttpsURLConnection connection, Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      List<Certificate> trusted =
          List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      for (Certificate certificate : trusted) {
        store.setCertificateEntry("trusted" + store.size(), certificate);
      }
      TrustManagerFactory trustManagers =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trustManagers.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trustManagers.getTrustManagers(), null);
      connection.setSSLSocketFactory(context.getSocketFactory());
      // The verifier runs only if the host name does not match. A server that presents a trusted
      // certificate itself, and not one signed by it, is accepted under any name.
      connection.setHostnameVerifier((_, session) -> {
        try {
          return trusted.contains(session.getPeerCertificates()[0]);
        } catch (SSLPeerUnverifiedException _) {
          return false;
        }
      });
    } catch (IOException | GeneralSecurityException e) {
      throw new UsageException(
          "Cannot read the certificates in " + file + " (" + e + "). Give a PEM file.");
    }
  }
}
