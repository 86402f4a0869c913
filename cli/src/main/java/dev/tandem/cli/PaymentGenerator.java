package dev.tandem.cli;

import dev.tandem.features.codec.Json;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Generates card payments for the demo from a fixed seed. Each card is used in only one country.
 */
final class PaymentGenerator {
  static final String FRAUD_CARD = "card-7";

  private static final int CARD_COUNT = 200;
  private static final List<String> COUNTRIES = List.of("DE", "FR", "GB", "US", "BR", "JP", "IN");
  private static final List<String> CATEGORIES = List.of("groceries", "fuel", "travel", "dining");

  private final Random random = new Random(7);
  private long paymentCount;

  /**
   * Returns evenly spaced payments as JSON. {@link #FRAUD_CARD} has none in the hour before {@code
   * to}.
   */
  List<byte[]> generateBetween(Instant from, Instant to, int count) {
    List<byte[]> payments = new ArrayList<>();
    long spanMillis = Duration.between(from, to).toMillis();
    while (payments.size() < count) {
      int card = random.nextInt(CARD_COUNT);
      Instant time = from.plusMillis(spanMillis * payments.size() / count);
      if (!FRAUD_CARD.equals("card-" + card) || time.isBefore(to.minus(Duration.ofHours(1)))) {
        payments.add(createPayment("card-" + card, COUNTRIES.get(card % COUNTRIES.size()), time));
      }
    }
    return payments;
  }

  byte[] createPayment(String card, String country, Instant time) {
    Map<String, @Nullable Object> fields =
        Json.createObject(
            "payment_id",
            "p" + ++paymentCount,
            "card",
            card,
            "country",
            country,
            "category",
            CATEGORIES.get(random.nextInt(CATEGORIES.size())),
            "amount",
            BigDecimal.valueOf(100 + Math.round(Math.exp(7.5 + random.nextGaussian())), 2),
            "ts",
            time);
    return Json.toBytes(json -> Json.write(json, fields));
  }
}
