package dev.spoor.source.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Json;
import dev.spoor.model.Offset;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/**
 * The columns that a history's triggers have logged, by image prefix. They are kept in {@code
 * spoor_queues}, so that events which precede a migration can still be read after it.
 */
final class ImageLayouts {
  /** The length of {@code spoor_queues.mark}. A layout takes as many rows as it needs. */
  private static final int PART_LENGTH = 100;

  /**
   * A logged column, and its name in the target. That is empty if {@code compute} replaces it,
   * since the logged value may be one that the job must mask.
   *
   * @param exclusionHash identifies the excluded columns of its type category. It is empty if the
   *     table has none
   */
  record LoggedColumn(Column column, String targetName, String exclusionHash) {}

  private ImageLayouts() {}

  /** Returns the id of a table's layout. */
  static String buildId(TableName table, String imagePrefix) {
    return hashTable(table) + imagePrefix;
  }

  private static String hashTable(TableName table) {
    return RowCodec.hashText(table.schema() + "\0" + table.table()).substring(0, 7);
  }

  /** Returns those of {@code layouts} that are of {@code table}, by image prefix. */
  static Map<String, List<LoggedColumn>> filterLayouts(
      Map<String, List<LoggedColumn>> layouts, TableName table) {
    String hash = hashTable(table);
    Map<String, List<LoggedColumn>> result = new TreeMap<>();
    layouts.forEach(
        (id, columns) -> {
          if (id.startsWith(hash)) {
            result.put(id.substring(hash.length()), columns);
          }
        });
    return result;
  }

  /** Returns the layouts of {@code queue} by id. */
  static Map<String, List<LoggedColumn>> loadLayouts(JdbcSession session, String queue) {
    String prefix = buildName(queue, "");
    Map<String, StringBuilder> texts = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(
            "select queue, mark from spoor_queues where queue like ? order by pull", prefix + "%"),
        row -> {
          if (row.getString(1).startsWith(prefix)) {
            texts
                .computeIfAbsent(
                    row.getString(1).substring(prefix.length()), id -> new StringBuilder())
                .append(row.getString(2));
          }
        });
    Map<String, List<LoggedColumn>> layouts = new HashMap<>();
    texts.forEach((id, text) -> layouts.put(id, decodeLayout(text.toString())));
    return layouts;
  }

  static void saveLayout(JdbcSession session, String queue, String id, List<LoggedColumn> columns) {
    deleteLayout(session, queue, id);
    String name = buildName(queue, id);
    String text = encodeLayout(columns);
    for (int start = 0; start < text.length(); start += PART_LENGTH) {
      QueueRegistry.insertRow(
          session,
          name,
          RowCodec.hashText(name),
          new Offset(start, StringUtils.mid(text, start, PART_LENGTH)));
    }
  }

  static void deleteLayout(JdbcSession session, String queue, String id) {
    session.execute(
        SqlFragment.of("delete from spoor_queues where queue = ?", buildName(queue, id)));
  }

  /** The leading slash sets these rows apart from a queue's entry and its table records. */
  private static String buildName(String queue, String id) {
    return "/" + queue + "/" + id;
  }

  private static String encodeLayout(List<LoggedColumn> columns) {
    List<List<Object>> fields = new ArrayList<>();
    for (LoggedColumn logged : columns) {
      Column column = logged.column();
      ColumnType type = column.type();
      fields.add(
          List.of(
              column.name(),
              logged.targetName(),
              column.charset(),
              type.category().name(),
              type.dialectName(),
              type.declared(),
              type.size(),
              type.scale(),
              type.padded(),
              type.dynamic(),
              logged.exclusionHash()));
    }
    return Base64.getEncoder().encodeToString(Json.write(fields).getBytes(UTF_8));
  }

  private static List<LoggedColumn> decodeLayout(String text) {
    List<LoggedColumn> columns = new ArrayList<>();
    for (JsonNode field : Json.parse(new String(Base64.getDecoder().decode(text), UTF_8))) {
      var type =
          new ColumnType(
              TypeCategory.valueOf(field.get(3).asText()),
              field.get(4).asText(),
              field.get(5).asText(),
              field.get(6).asInt(),
              field.get(7).asInt(),
              field.get(8).asBoolean(),
              field.get(9).asBoolean());
      var column =
          new Column(field.get(0).asText(), type, Set.of(), List.of(), field.get(2).asText());
      columns.add(new LoggedColumn(column, field.get(1).asText(), field.path(10).asText()));
    }
    return columns;
  }
}
