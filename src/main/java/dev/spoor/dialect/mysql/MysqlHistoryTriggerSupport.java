package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.toMap;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.DelimitedImageDecoder;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Logs a row as {@link MysqlRowImageCodec} does, but numbers and dates as hex text too: that stays
 * exact if a migration changes the column to another such type while the trigger is in use.
 */
final class MysqlHistoryTriggerSupport implements HistoryTriggerSupport {

  private static final Set<TypeCategory> PARSED_FROM_TEXT =
      Set.of(
          TypeCategory.INTEGER,
          TypeCategory.DECIMAL,
          TypeCategory.DATE,
          TypeCategory.TIME,
          TypeCategory.TIMESTAMP);

  private static final Set<TypeCategory> WITHOUT_EXACT_TEXT =
      Set.of(
          TypeCategory.FLOAT,
          TypeCategory.DOUBLE,
          TypeCategory.BITS,
          TypeCategory.INSTANT,
          TypeCategory.BINARY);

  @Override
  public List<TriggerDefinition> buildTriggers(
      JdbcSession session,
      SchemaSnapshot schema,
      String queue,
      List<CapturedColumns> captures,
      boolean logsNewColumns) {
    Map<TableName, CapturedColumns> capturesByTable =
        captures.stream().collect(toMap(capture -> capture.table().name(), capture -> capture));
    Map<TableName, List<ForeignKey>> foreignKeysByParent = schema.groupForeignKeysByParent();
    Map<String, CascadeSqlBuilder> cascadesBySchema = new HashMap<>();
    Map<String, ColumnCheckBuilder> checksBySchema = new HashMap<>();
    List<TriggerDefinition> triggers = new ArrayList<>();
    for (Table table : schema.tables().values()) {
      var inserts =
          new QueueInsertBuilder(session, schema, schema.resolveSchemaName(table.name()), queue);
      CascadeSqlBuilder cascades =
          cascadesBySchema.computeIfAbsent(
              inserts.triggerSchema(), unused -> new CascadeSqlBuilder(inserts, captures));
      new MysqlHistoryTriggerBuilder(
              inserts,
              table,
              capturesByTable.get(table.name()),
              foreignKeysByParent.getOrDefault(table.name(), List.of()))
          .addTriggers(
              triggers,
              cascades,
              logsNewColumns
                  ? checksBySchema.computeIfAbsent(
                      inserts.triggerSchema(), unused -> new ColumnCheckBuilder(inserts))
                  : null);
    }
    return triggers;
  }

  /** Returns the SQL that encodes {@code value}, which has the type of {@code column}. */
  static String buildField(Column column, String value) {
    return MysqlRowImageCodec.buildField(
        value,
        PARSED_FROM_TEXT.contains(column.getCategory())
            ? "hex(convert(" + value + " using utf8mb4))"
            : MysqlRowImageCodec.buildValue(column, value));
  }

  @Override
  public ImageDecoder createDecoder(List<Column> logged, List<Column> current) {
    return new DelimitedImageDecoder(
        logged.size(),
        (header, index, field) -> decodeField(field, logged.get(index), current.get(index)));
  }

  private static @Nullable Object decodeField(String field, Column logged, Column current) {
    TypeCategory from = logged.getCategory();
    TypeCategory to = current.getCategory();
    if (field.equals(MysqlRowImageCodec.NULL_VALUE)) {
      return null;

    } else if (WITHOUT_EXACT_TEXT.contains(from)) {
      // Whether such a value was logged before or after its type changed cannot be told.
      boolean isExact = from == to || (from == TypeCategory.FLOAT && to == TypeCategory.DOUBLE);
      return isExact ? MysqlRowImageCodec.decodeValue(field, current) : UNKNOWN;
    } else if (to != TypeCategory.DOUBLE && WITHOUT_EXACT_TEXT.contains(to)) {
      return UNKNOWN;
    }
    Object text = Charsets.decodeText(HexFormat.of().parseHex(field), logged);
    try {
      return text instanceof String value
              && (PARSED_FROM_TEXT.contains(to) || to == TypeCategory.DOUBLE)
          ? MysqlRowImageCodec.decodeValue(value, current)
          : text;
    } catch (NumberFormatException earlierType) {
      return text;
    }
  }

  @Override
  public String getTimeExpression() {
    return "utc_timestamp(3)";
  }

  @Override
  public boolean logsEveryWrite(List<TriggerDefinition> installed) {
    return installed.stream().filter(trigger -> trigger.name().matches(".*_a[iud]")).count() == 3;
  }

  /** Each statement commits by itself, so only a table lock keeps writes out between them. */
  @Override
  public void replaceTriggers(
      ConnectionPool pool, TableName table, List<String> statements, Runnable onUnprotected) {
    try (JdbcSession session = pool.openSession()) {
      try {
        pool.getDialect()
            .getDdlExecutor()
            .execute(session, List.of("lock table " + session.quote(table) + " write"));
      } catch (DataStoreException e) {
        if (e.getCategory() != ErrorCategory.DENIED) {
          throw e;
        }
        onUnprotected.run();
        pool.getDialect().getDdlExecutor().execute(session, statements);
        return;
      }
      try {
        statements.forEach(session::execute);
      } finally {
        session.execute("unlock tables");
      }
    }
  }
}
