package dev.tandem.cli;

/** The entry point under {@code spark-submit}. */
public final class SparkSubmitMain {
  private SparkSubmitMain() {}

  public static void main(String[] arguments) {
    int status = Main.run(arguments);
    // YARN treats any call of System.exit as a failure, even with status 0.
    if (status != ExitStatus.SUCCESS) {
      System.exit(status);
    }
  }
}
