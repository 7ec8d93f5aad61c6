package dev.spoor.jdbc.spi;

import dev.spoor.context.IsolationBudget;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import java.util.List;

/**
 * Which columns and rows of a table to read.
 *
 * @param where a condition in the engine's SQL, or empty
 * @param budget bounds the search for the rows that the source cannot compute
 */
public record ReadSpec(Table table, List<Column> columns, String where, IsolationBudget budget) {
  public ReadSpec(Table table, List<Column> columns, String where) {
    this(table, columns, where, IsolationBudget.createUnlimited());
  }

  public ReadSpec withBudget(IsolationBudget newBudget) {
    return new ReadSpec(table, columns, where, newBudget);
  }

  public static ReadSpec of(TableMapping mapping) {
    return new ReadSpec(mapping.table(), mapping.columns(), mapping.where());
  }

  public static ReadSpec forAllColumns(Table table, String where) {
    return new ReadSpec(table, table.columns(), where);
  }

  public static ReadSpec forKeyColumns(Table table, String where) {
    return new ReadSpec(table, table.listKeyColumns(), where);
  }
}
