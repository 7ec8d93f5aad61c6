package dev.spoor.source.history;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.RowImageQuery;
import dev.spoor.model.Column;
import dev.spoor.model.TableMapping;
import dev.spoor.source.SourcePlanBuilder;
import java.util.List;
import java.util.stream.Stream;

/** Decides which columns the log of a history has, and whether they suffice for a mapping. */
public final class LoggedColumns {
  private LoggedColumns() {}

  /**
   * Returns the stored columns that {@code mapping} reads or replaces with {@code compute}, in its
   * order. An excluded column is not among them.
   */
  public static List<Column> listColumns(TableMapping mapping) {
    return mapping.columns().stream()
        .flatMap(c -> c.isComputed() ? mapping.table().findColumn(c.name()).stream() : Stream.of(c))
        .toList();
  }

  /**
   * Adds an error to {@code builder} unless the {@code where} and {@code compute} of {@code
   * mapping} can be evaluated over {@link #listColumns}. Needs a transaction.
   */
  public static void checkExpressions(
      JdbcSession session, SourcePlanBuilder builder, TableMapping mapping) {
    if (builder.findTableError(mapping.getTableName()).isEmpty()
        && !new RowImageQuery(session, mapping, listColumns(mapping)).canReplaceTable()) {
      builder.addError(
          "%s: the `where` or `compute` of %s cannot be evaluated over a logged row, as a history requires. Use only replicated columns, and no subquery or clock."
              .formatted(mapping.origin(), mapping.getTableName()));
    }
  }
}
