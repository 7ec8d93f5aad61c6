package dev.spoor.dialect.sqlite;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowLocator;
import dev.spoor.model.Column;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.List;

/** Identifies a row by its rowid or, in a table without one, by its values. */
final class SqliteRowLocator extends RowLocator {
  @Override
  protected String buildRowId(JdbcSession session, ReadSpec spec) {
    List<String> names = Column.listNames(spec.table().columns());
    return SqliteCatalogReader.findRowidAlias(names)
        .filter(unused -> SqliteCatalogReader.hasRowid(session, spec.table().name()))
        .map(rowid -> "cast(" + rowid + " as text)")
        .orElseGet(
            () ->
                names.stream()
                    .map(name -> "quote(%1$s) || hex(%1$s)".formatted(session.quote(name)))
                    .collect(joining(" || ',' || ", "hex(", ")")));
  }

  @Override
  public List<String> listDropIndexStatements(JdbcSession session, TableName table) {
    return session.queryStrings("select name from pragma_index_list(?)", table.table()).stream()
        .filter(index -> index.startsWith(INDEX_PREFIX))
        .map(index -> "drop index if exists " + session.quote(index))
        .toList();
  }

  @Override
  protected boolean supportsLookup(Column column) {
    return column.getCategory() != TypeCategory.JSON && !column.type().padded();
  }

  /** SQLite searches no index for a bare list of row values. */
  @Override
  protected String buildTupleList(String tuples) {
    return "select * from (values " + tuples + ")";
  }
}
