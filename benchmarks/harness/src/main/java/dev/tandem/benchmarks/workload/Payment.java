package dev.tandem.benchmarks.workload;

/** An event; {@code ts} is in milliseconds since the Unix epoch. */
public record Payment(String id, String card, String merchant, double amount, long ts) {
  public String toJson() {
    return "{\"id\":\""
        + id
        + "\",\"card\":\""
        + card
        + "\",\"merchant\":\""
        + merchant
        + "\",\"amount\":"
        + amount
        + ",\"ts\":"
        + ts
        + "}";
  }
}
