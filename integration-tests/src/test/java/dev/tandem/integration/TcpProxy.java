package dev.tandem.integration;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Forwards loopback connections to a loopback port. */
final class TcpProxy implements AutoCloseable {
  private final ServerSocket listener;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> blackholed = ConcurrentHashMap.newKeySet();

  TcpProxy(int targetPort) throws IOException {
    listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    Thread.startVirtualThread(() -> acceptConnections(targetPort));
  }

  int getPort() {
    return listener.getLocalPort();
  }

  /** Discards all further bytes of the open connections, which stay open. New ones work. */
  void blackholeConnections() {
    blackholed.addAll(sockets);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private void acceptConnections(int targetPort) {
    try {
      while (true) {
        Socket client = listener.accept();
        Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort);
        sockets.addAll(Set.of(client, server));
        Thread.startVirtualThread(() -> forwardBytes(client, server));
        Thread.startVirtualThread(() -> forwardBytes(server, client));
      }
    } catch (IOException _) {
      // The listener is closed.
    }
  }

  private void forwardBytes(Socket from, Socket to) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[8192];
      for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
        if (!blackholed.contains(from)) {
          to.getOutputStream().write(buffer, 0, length);
        }
      }
    } catch (IOException _) {
      // One side has disconnected.
    }
  }
}
