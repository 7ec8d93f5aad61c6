package dev.spoor.dialect.postgres;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What spoor stores in the comment of a job's publication.
 *
 * @param pairingId empty if a DBA created the publication before the job's first run
 * @param tables by name, the oid of each published table and the most columns that it has had
 * @param identities by oid, the replica identity that each relation had before spoor set it to FULL
 * @param columns by table oid, the columns of a history's tables
 */
record PublicationRecord(
    @JsonProperty("job") String pairingId,
    @JsonProperty("tables") Map<String, List<Long>> tables,
    @JsonProperty("identities") Map<Long, String> identities,
    @JsonProperty("columns")
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        @JsonSetter(nulls = Nulls.AS_EMPTY)
        Map<Long, List<RecordedColumn>> columns) {
  static final PublicationRecord EMPTY = new PublicationRecord("", Map.of(), Map.of(), Map.of());
  private static final String PREFIX = "spoor ";

  /** Returns the record of each of spoor's publications, by name. */
  static Map<String, PublicationRecord> readRecords(JdbcSession session) {
    Map<String, PublicationRecord> records = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(
            "select pubname, obj_description(oid, 'pg_publication') from pg_publication where pubname ~ '^spoor_[a-z0-9_]*$'"),
        row -> {
          String comment = requireNonNullElse(row.getString(2), "");
          records.put(
              row.getString(1),
              comment.startsWith(PREFIX + "{")
                  ? Json.read(comment.substring(PREFIX.length()), PublicationRecord.class)
                  : EMPTY);
        });
    return records;
  }

  String buildCommentSql(JdbcSession session, String publication) {
    String json =
        Json.write(
            new PublicationRecord(
                pairingId,
                new TreeMap<>(tables),
                new TreeMap<>(identities),
                new TreeMap<>(columns)));
    return "comment on publication %s is %s"
        .formatted(publication, session.quoteLiteral(PREFIX + json));
  }
}
