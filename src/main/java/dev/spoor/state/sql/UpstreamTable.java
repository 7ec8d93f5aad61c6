package dev.spoor.state.sql;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * A table from which rows reach a target table, directly or through other jobs.
 *
 * @param job the name of the job that reads the table
 * @param pairingId that job's pairing id
 * @param database the identity of the table's database, or empty if it is unknown
 * @param address a hash of that database's address, or empty if the job has recorded no lineage
 * @param schema the table's schema, or empty if the job has recorded no lineage
 * @param table the table's name; without a recorded lineage, the job's registered source name
 */
public record UpstreamTable(
    @JsonProperty("job") String job,
    @JsonProperty("pairing") String pairingId,
    @JsonProperty("database") String database,
    @JsonProperty("address") String address,
    @JsonProperty("schema") String schema,
    @JsonProperty("table") String table) {

  /** Whether the table's database is known, and not only the job that reads it. */
  public boolean hasLocation() {
    return !address.isEmpty();
  }
}
