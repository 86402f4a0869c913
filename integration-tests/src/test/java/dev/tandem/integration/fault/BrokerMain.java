package dev.tandem.integration.fault;

import dev.tandem.broker.EmbeddedKafka;
import java.nio.file.Path;

/** Runs the embedded broker in a child process. The arguments are a directory and a port. */
final class BrokerMain {
  static final String READY = "The broker is running";

  private BrokerMain() {}

  static void main(String[] arguments) throws InterruptedException {
    try (EmbeddedKafka _ =
        EmbeddedKafka.start(Path.of(arguments[0]), Integer.parseInt(arguments[1]))) {
      System.out.println(READY);
      Thread.currentThread().join();
    }
  }
}
