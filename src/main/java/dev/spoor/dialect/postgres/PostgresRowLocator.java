package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowLocator;
import dev.spoor.model.Column;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.List;
import java.util.stream.Stream;

/** Identifies a row by its physical address, and indexes a long value by its hash. */
final class PostgresRowLocator extends RowLocator {
  @Override
  protected String buildRowId(JdbcSession session, ReadSpec spec) {
    return "concat(tableoid, ctid)";
  }

  @Override
  public List<String> listDropIndexStatements(JdbcSession session, TableName table) {
    return session.queryStrings(
        "select 'drop index if exists ' || c.oid::regclass from pg_index i join pg_class c on c.oid = i.indexrelid where i.indrelid = to_regclass(?) and starts_with(c.relname, ?)",
        session.quote(table),
        INDEX_PREFIX);
  }

  @Override
  protected String buildIndexTerm(Column column, String name) {
    int size = column.type().size();
    boolean isString =
        column.getCategory() == TypeCategory.TEXT || column.getCategory() == TypeCategory.BINARY;
    return isString && (size == 0 || size > MAX_INDEXED_LENGTH) ? "md5(" + name + ")" : name;
  }

  /** The value itself is compared too, so that a user's index on the column applies. */
  @Override
  protected List<String> listLookupTerms(Column column, String value) {
    return Stream.of(value, buildIndexTerm(column, value)).distinct().toList();
  }

  @Override
  protected String buildTupleList(String tuples) {
    return "values " + tuples;
  }
}
