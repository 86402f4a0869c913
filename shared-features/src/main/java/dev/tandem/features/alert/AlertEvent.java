package dev.tandem.features.alert;

import java.io.Serializable;
import java.util.Comparator;

/**
 * A change for one alert and key at one evaluation step: it fires, it resolves, or its evaluation
 * starts to fail. Immutable and thread-safe.
 */
public sealed interface AlertEvent extends Serializable permits AlertTransition, AlertError {
  Comparator<AlertEvent> ORDER =
      Comparator.comparingLong(AlertEvent::at)
          .thenComparing(AlertEvent::alert)
          .thenComparing(AlertEvent::key);

  /** Returns the alert's name. */
  String alert();

  /** Returns a JSON object of the key's columns. */
  String key();

  /** Returns the step, in microseconds since the epoch. */
  long at();

  /** Returns {@code firing}, {@code resolved} or {@code error}. */
  String state();

  /** Returns the JSON object that users see. */
  String toJson();
}
