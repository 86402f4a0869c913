package dev.tandem.features.error;

/** An invalid argument, setting or definition, as opposed to a failure at run time. */
public class UsageException extends TandemException {
  public UsageException(String message) {
    super(ErrorCode.INVALID_ARGUMENT, message);
  }
}
