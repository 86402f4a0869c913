package dev.tandem.benchmarks.peer;

import dev.tandem.broker.EmbeddedKafka;
import java.nio.file.Path;

/** Runs Tandem's embedded broker in a separate process. Argument: the data directory. */
public final class BrokerNode {
  private BrokerNode() {}

  public static void main(String[] arguments) throws InterruptedException {
    System.out.println("listening " + EmbeddedKafka.start(Path.of(arguments[0])).getAddress());
    Thread.currentThread().join();
  }
}
