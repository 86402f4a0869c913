/**
 * The key-value stores behind lookups. An {@link dev.tandem.serving.store.OnlineStore} holds batch
 * views, in RocksDB or in Redis. Real-time views are always in a local {@link
 * dev.tandem.serving.store.RocksStore}.
 */
@NullMarked
package dev.tandem.serving.store;

import org.jspecify.annotations.NullMarked;
