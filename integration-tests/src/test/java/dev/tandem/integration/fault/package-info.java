/**
 * The fault injection harness. {@link dev.tandem.integration.fault.FaultsIT} runs a schedule of
 * faults against real processes under load. A ledger records every generated event, and each lookup
 * is checked against it.
 */
package dev.tandem.integration.fault;
