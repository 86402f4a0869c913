/**
 * The two Delta tables of each source. The {@link dev.tandem.batch.lake.RawTable} holds records as
 * they were received, and grows by one <em>ingest batch</em> at a time. The {@link
 * dev.tandem.batch.lake.EventTable} holds the decoded events, one for each id: {@link
 * dev.tandem.batch.lake.DecodeAndDeduplicateJob} deduplicates them.
 *
 * <p>Writers hold the lake's lock. Readers use a {@link dev.tandem.batch.lake.LakeSnapshot}.
 */
@NullMarked
package dev.tandem.batch.lake;

import org.jspecify.annotations.NullMarked;
