import io.debezium.data.Uuid;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.time.Date;
import java.io.FileReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** Embedded Debezium with a batched upsert sink. Arguments: its properties, and the target's URL. */
final class Debezium {
  private Debezium() {}

  public static void main(String[] args) throws Exception {
    Properties properties = new Properties();
    properties.load(new FileReader(args[0]));
    Connection target = DriverManager.getConnection(args[1] + "&reWriteBatchedInserts=true&stringtype=unspecified");
    target.setAutoCommit(false);
    DebeziumEngine.create(Connect.class)
        .using(properties)
        .notifying(
            (events, committer) -> {
              write(target, events);
              for (var event : events) {
                committer.markProcessed(event);
              }
              committer.markBatchFinished();
            })
        .build()
        .run();
  }

  /** Only the last state of each key, in one transaction. */
  private static void write(Connection target, List<ChangeEvent<SourceRecord, SourceRecord>> events) {
    Map<String, Map<Struct, Struct>> tables = new HashMap<>();
    for (var event : events) {
      SourceRecord change = event.value();
      tables.computeIfAbsent(change.topic(), unused -> new HashMap<>()).put((Struct) change.key(), ((Struct) change.value()).getStruct("after"));
    }
    try {
      for (var table : tables.entrySet()) {
        String name = table.getKey().substring("peer.".length());
        Map<Struct, Struct> last = table.getValue();
        String key = names(last.keySet().iterator().next(), "");
        upsert(target, name, key, last.values().stream().filter(Objects::nonNull).toList());
        delete(target, name, key, last.keySet().stream().filter(id -> last.get(id) == null).toList());
      }
      target.commit();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void upsert(Connection target, String table, String key, List<Struct> rows) throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    List<Field> fields = rows.get(0).schema().fields();
    String sql = "insert into %s values (%s?) on conflict (%s) do update set (%s) = (%s)"
        .formatted(table, "?, ".repeat(fields.size() - 1), key, names(rows.get(0), ""), names(rows.get(0), "excluded."));
    try (PreparedStatement upsert = target.prepareStatement(sql)) {
      for (Struct row : rows) {
        for (Field field : fields) {
          Object value = row.get(field);
          upsert.setObject(field.index() + 1, Date.SCHEMA_NAME.equals(field.schema().name()) ? LocalDate.ofEpochDay((Integer) value) : value);
        }
        upsert.addBatch();
      }
      upsert.executeBatch();
    }
  }

  private static void delete(Connection target, String table, String key, List<Struct> keys) throws SQLException {
    if (keys.isEmpty()) {
      return;
    }
    List<Field> fields = keys.get(0).schema().fields();
    String sql = "delete from %s where (%s) in (select * from unnest(%s?))".formatted(table, key, "?, ".repeat(fields.size() - 1));
    try (PreparedStatement delete = target.prepareStatement(sql)) {
      for (Field field : fields) {
        String type = Uuid.LOGICAL_NAME.equals(field.schema().name()) ? "uuid" : keys.get(0).get(field) instanceof Number ? "bigint" : "text";
        delete.setArray(field.index() + 1, target.createArrayOf(type, keys.stream().map(each -> each.get(field)).toArray()));
      }
      delete.execute();
    }
  }

  private static String names(Struct row, String prefix) {
    return row.schema().fields().stream().map(field -> prefix + field.name()).collect(Collectors.joining(", "));
  }
}
