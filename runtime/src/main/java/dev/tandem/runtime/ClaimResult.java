package dev.tandem.runtime;

/**
 * The result of {@link Operations#claimTopics}.
 *
 * @param namespace the prefix of the topics that the lake now owns
 * @param speedStateDeleted whether the speed layer's topics and this machine's layer state were
 *     deleted, so that the speed layer rebuilds them from the sources when it starts
 */
public record ClaimResult(String namespace, boolean speedStateDeleted) {}
