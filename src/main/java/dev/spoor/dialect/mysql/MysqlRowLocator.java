package dev.spoor.dialect.mysql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowLocator;
import dev.spoor.model.Column;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.List;
import java.util.StringJoiner;

/** InnoDB does not expose its row id, so identical rows share a hash of their values. */
final class MysqlRowLocator extends RowLocator {
  @Override
  protected String buildRowId(JdbcSession session, ReadSpec spec) {
    StringJoiner hash = new StringJoiner(", ", "sha2(concat_ws(',', ", "), 256)");
    for (Column column : spec.columns()) {
      String name = session.quote(column.name());
      String value =
          column.getCategory() == TypeCategory.FLOAT ? "cast(" + name + " as double)" : name;
      hash.add("ifnull(sha2(cast(" + value + " as binary), 256), '')");
    }
    return hash.toString();
  }

  @Override
  public List<String> listDropIndexStatements(JdbcSession session, TableName table) {
    String query =
        "select distinct index_name from information_schema.statistics where table_schema = database() and table_name = ?";
    return session.queryStrings(query, table.table()).stream()
        .filter(index -> index.startsWith(INDEX_PREFIX))
        .map(index -> "alter table " + session.quote(table) + " drop index " + session.quote(index))
        .toList();
  }

  @Override
  protected String buildIndexTerm(Column column, String name) {
    boolean isLong =
        column.type().declared().matches("\\w*(text|blob)")
            || (column.type().declared().matches("\\w*(char|binary)\\(.*")
                && column.type().size() > MAX_INDEXED_LENGTH);
    return isLong ? name + "(" + MAX_INDEXED_LENGTH + ")" : name;
  }

  /**
   * Adds a tuple that matches no row. A single tuple is a set of equalities, from which MySQL would
   * put the operands into the row id's expression: 1.5 in place of the stored 1.50.
   */
  @Override
  protected String buildTupleList(String tuples) {
    return tuples + ", " + tuples.substring(0, tuples.indexOf(')') + 1).replace("?", "null");
  }

  /** A column with a declared scale compares at that scale. */
  @Override
  protected boolean supportsLookup(Column column) {
    return super.supportsLookup(column)
        && !(column.getCategory() == TypeCategory.DOUBLE && column.type().size() > 0);
  }
}
