package dev.spoor.source.queue;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.RowImageCodec;
import dev.spoor.jdbc.spi.RowImageQuery;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.SourcePlanBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides which tables without a key log row images. The others log a reconcile for each change.
 */
record RowImagePlanner(JdbcSession session, SourcePlanBuilder builder, String queueName) {
  /**
   * Returns {@code captures}, with image columns for those of {@code mappings} that can have them.
   */
  List<CapturedColumns> addImageColumns(
      List<CapturedColumns> captures, List<TableMapping> mappings) {
    Map<TableName, List<Column>> imageColumns = new HashMap<>();
    for (TableMapping mapping : mappings) {
      if (mapping.table().key().isEmpty()) {
        findObstacle(mapping)
            .ifPresentOrElse(
                reason ->
                    builder.addWarning(
                        "%s has no key and %s, so each change compares the whole table. Give it a primary key."
                            .formatted(mapping.getTableName(), reason)),
                () -> imageColumns.put(mapping.getTableName(), listStoredColumns(mapping)));
      }
    }
    return captures.stream()
        .map(
            c ->
                c.columns().isEmpty()
                    ? new CapturedColumns(
                        c.table(),
                        c.columns(),
                        imageColumns.getOrDefault(c.table().name(), List.of()))
                    : c)
        .toList();
  }

  /** Returns why the changes of {@code mapping} cannot be applied from row images. */
  private Optional<String> findObstacle(TableMapping mapping) {
    RowImageCodec codec = session.getDialect().getTriggerSupport().getRowImageCodec().orElse(null);
    Optional<Table> queue = builder.getCatalog().findTable(TableName.of(queueName));
    if (codec == null || queueName.equals(QueueTable.USER_MANAGED_NAME)) {
      return Optional.of("its triggers log no rows");
    } else if (isUnreliable(mapping.table())
        || queue.filter(RowImagePlanner::isUnreliable).isPresent()) {
      return Optional.of("its changes are not captured completely");
    }
    List<Column> columns = listStoredColumns(mapping);
    for (Column column : columns) {
      if (!codec.canEncode(column)) {
        return Optional.of("a trigger cannot log its column " + column.name());
      }
    }
    // A failed table may be locked, and gets no triggers.
    return builder.findTableError(mapping.getTableName()).isPresent()
            || new RowImageQuery(session, mapping, columns).canReplaceTable()
        ? Optional.empty()
        : Optional.of(
            "its `where` or `compute` cannot be evaluated from the replicated columns alone");
  }

  /** Omits a column that {@code compute} replaces: its value may be one that the job must mask. */
  private static List<Column> listStoredColumns(TableMapping mapping) {
    return mapping.columns().stream().filter(column -> !column.isComputed()).toList();
  }

  private static boolean isUnreliable(Table table) {
    return Stream.of(Table.Flag.INCOMPLETE_CAPTURE, Table.Flag.NO_TRANSACTIONS, Table.Flag.VIEW)
        .anyMatch(table::hasFlag);
  }
}
