package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.RowImageCodec;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/**
 * Builds the statements with which a trigger inserts events into a queue.
 *
 * @param triggerSchema the schema of the trigger's table
 */
record QueueInsertBuilder(
    JdbcSession session, SchemaSnapshot schema, String triggerSchema, String queue) {
  /** Makes a query read the rows that a cascade will. */
  static final String SHARE_LOCK = " lock in share mode";

  /**
   * Omits the trigger's own schema, in which the server resolves unqualified names whatever the
   * writer's default is. A dump that is restored under another name then locks nothing in the
   * original.
   */
  String quoteTable(TableName table) {
    String tableSchema = schema.resolveSchemaName(table);
    return session.quote(
        new TableName(tableSchema.equals(triggerSchema) ? "" : tableSchema, table.table()));
  }

  /**
   * Logs an update as two images. {@code UPDATE IGNORE} fires the trigger even for a row that a
   * constraint made it skip, so a change of a constrained column logs a reconcile instead.
   *
   * @param childKeys the foreign keys that reference the table
   */
  List<String> buildImageUpdate(CapturedColumns capture, List<ForeignKey> childKeys) {
    Table table = capture.table();
    Set<String> constrained = findConstrainedColumns(table, childKeys).orElse(null);
    if (constrained == null) {
      return List.of(buildReconcile(table));
    }
    List<String> statements = new ArrayList<>();
    if (!constrained.isEmpty()) {
      statements.add(
          "if "
              + buildChangedCondition(List.copyOf(constrained))
              + " then "
              + buildReconcile(table)
              + "; end if");
    }
    statements.add(buildImageInsert(capture, "old", "d"));
    statements.add(buildImageInsert(capture, "new", "i"));
    return statements;
  }

  /** Returns the columns of the unique and foreign keys, or empty if they depend on others too. */
  static Optional<Set<String>> findConstrainedColumns(Table table, List<ForeignKey> childKeys) {
    Set<String> constrained = new TreeSet<>(table.key());
    table.uniqueKeys().forEach(key -> constrained.addAll(key.columns()));
    table.foreignKeys().forEach(key -> constrained.addAll(key.columns()));
    childKeys.forEach(key -> constrained.addAll(key.parentColumns()));
    return table.uniqueKeys().stream().allMatch(Table.UniqueKey::usableAsKey)
            && table.columns().stream()
                .noneMatch(c -> c.hasFlag(Column.Flag.GENERATED) && constrained.contains(c.name()))
        ? Optional.of(constrained)
        : Optional.empty();
  }

  /** Logs the image of {@code row}, or a reconcile if it is too large or a column has changed. */
  private String buildImageInsert(CapturedColumns capture, String row, String action) {
    return buildImageInsert(
        capture, action, MysqlRowImageCodec.buildExpression(session, capture, row), "");
  }

  /**
   * Logs the value of {@code image} in as many events as it takes.
   *
   * @param fallback statements that may set {@code spoor_image} if {@code image} has failed
   */
  String buildImageInsert(CapturedColumns capture, String action, String image, String fallback) {
    UnaryOperator<String> logText = text -> buildEventInsert(capture, text, action);
    String part =
        "concat(if(spoor_offset + %1$s < length(spoor_image), '%2$s', '%3$s'), connection_id(), ',', substring(spoor_image, spoor_offset + 1, %1$s))"
            .formatted(
                MysqlRowImageCodec.MAX_PART_LENGTH,
                RowImageCodec.PART_MARKER,
                RowImageCodec.LAST_PART_MARKER);
    return """
        begin
              declare spoor_image longblob;
              declare spoor_offset int default 0;
              begin
                declare continue handler for sqlexception set spoor_image = null;
                set spoor_image = %1$s;
              end;%7$s
              if length(spoor_image) <= %2$s then
                %3$s;
              elseif length(spoor_image) <= %4$s then
                while spoor_offset < length(spoor_image) do
                  %5$s;
                  set spoor_offset = spoor_offset + %2$s;
                end while;
              else
                %6$s;
              end if;
            end"""
        .formatted(
            image,
            MysqlRowImageCodec.MAX_PART_LENGTH,
            logText.apply("spoor_image"),
            MysqlRowImageCodec.MAX_IMAGE_LENGTH,
            logText.apply(part),
            buildReconcile(capture.table()),
            fallback);
  }

  /** Logs one event, whose {@code pk} is the value of the SQL {@code text}. */
  String buildEventInsert(CapturedColumns capture, String text, String action) {
    return buildInsertValues(capture, formatEvent(capture, text, "'" + action + "'"));
  }

  /** Like {@link #buildEventInsert} for each row of {@code from}. */
  String buildEventSelect(CapturedColumns capture, String text, String action, String from) {
    return buildInsertSelect(capture, formatEvent(capture, text, "'" + action + "'"), from);
  }

  String qualify(String row, String column) {
    return row + "." + session.quote(column);
  }

  /** Logs the captured values of {@code row}, which is {@code old} or {@code new}. */
  String buildRowInsert(CapturedColumns capture, String row, String action) {
    if (capture.logsImages()) {
      return buildImageInsert(capture, row, action);
    }
    UnaryOperator<String> values = column -> qualify(row, column);
    String insert = buildInsertValues(capture, buildEvent(capture, values, action));
    return capture.isKey()
        ? insert
        : capture.buildNotNullCondition("if ", values) + " then " + insert + "; end if";
  }

  /** Logs and locks each row of {@code join}. */
  String buildJoinInsert(CapturedColumns capture, UnaryOperator<String> values, String join) {
    String limit = capture.columns().isEmpty() ? " limit 1" : "";
    String from = join + capture.buildNotNullCondition(" and ", values) + limit;
    return buildInsertSelect(capture, buildEvent(capture, values, "u"), from + SHARE_LOCK);
  }

  String buildReconcile(Table table) {
    CapturedColumns capture = CapturedColumns.of(table);
    return buildInsertValues(capture, formatEvent(capture, "''", "'r'"));
  }

  String buildReconcileIfExists(CapturedColumns capture, String join) {
    return buildInsertSelect(
        capture, formatEvent(capture, "''", "'r'"), join + " limit 1" + SHARE_LOCK);
  }

  /** Returns a condition that holds if an update changed the captured values. */
  String buildChangedCondition(CapturedColumns capture) {
    if (!capture.isKey() || !listLossyColumns(capture).isEmpty()) {
      return buildChangedCondition(capture.columns());
    }
    return buildDistinctCondition(
        buildKey(capture.table(), column -> qualify("old", column)),
        buildKey(capture.table(), column -> qualify("new", column)));
  }

  String buildChangedCondition(List<String> columns) {
    return columns.stream()
        .map(column -> buildDistinctCondition(qualify("old", column), qualify("new", column)))
        .collect(joining(" or "));
  }

  static String buildDistinctCondition(String first, String second) {
    return "(not cast(" + first + " as binary) <=> cast(" + second + " as binary))";
  }

  /** Returns the key as a text expression that does not depend on the writer's settings. */
  private static String buildKey(Table table, UnaryOperator<String> values) {
    List<String> parts =
        table.listKeyColumns().stream()
            .map(column -> getKeyFormat(column).formatted(values.apply(column.name())))
            .map(value -> "convert(" + value + " using utf8mb4)")
            .toList();
    String key = parts.size() == 1 ? parts.get(0) : "json_array(" + String.join(", ", parts) + ")";
    return parts.isEmpty() ? "''" : "ifnull(" + key + ", '')";
  }

  static String getKeyFormat(Column column) {
    return switch (column.getCategory()) {
      case BINARY -> "hex(%s)";
      case BITS -> "lpad(hex(%s), " + (column.type().size() + 7) / 8 * 2 + ", '0')";
      case INSTANT ->
          "timestamp '1970-01-01 00:00:00' + interval unix_timestamp(%s) * 1000000 microsecond";
      case FLOAT -> "cast(%s as double)";
      case INTEGER, DECIMAL -> "%s + 0";
      default -> "%s";
    };
  }

  private String buildInsertValues(CapturedColumns capture, String event) {
    return buildInsertClause(capture) + " values (" + event + ")";
  }

  private String buildInsertSelect(CapturedColumns capture, String event, String from) {
    return buildInsertClause(capture) + " select " + event + " from " + from;
  }

  /** Without {@code ignore}, MariaDB fails the application's write on a lossy conversion. */
  private String buildInsertClause(CapturedColumns capture) {
    String ignore = listLossyColumns(capture).isEmpty() ? "" : "ignore ";
    String queueSchema = schema.defaultSchema();
    String qualifier = queueSchema.equals(triggerSchema) ? "" : session.quote(queueSchema) + ".";
    return "insert " + ignore + "into " + qualifier + queue + " (table_name, pk, action, ts)";
  }

  /** A key with a lossy conversion could identify another row, so it logs a reconcile instead. */
  private String buildEvent(CapturedColumns capture, UnaryOperator<String> values, String action) {
    String code = "'" + (capture.columns().isEmpty() ? "r" : action) + "'";
    String lossless =
        listLossyColumns(capture).stream()
            .map(c -> Charsets.buildRoundTripCondition(values.apply(c.name()), c.charset()))
            .collect(joining(" and "));
    String actionSql = lossless.isEmpty() ? code : "if(" + lossless + ", " + code + ", 'r')";
    return formatEvent(capture, buildKey(capture.toKeyedTable(), values), actionSql);
  }

  private String formatEvent(CapturedColumns capture, String key, String action) {
    String eventName = session.quoteLiteral(capture.getEventName().toString());
    return "%s, %s, %s, utc_timestamp(3)".formatted(eventName, key, action);
  }

  private static List<Column> listLossyColumns(CapturedColumns capture) {
    return capture.toKeyedTable().listKeyColumns().stream()
        .filter(column -> Charsets.isLossy(column.charset()))
        .toList();
  }
}
