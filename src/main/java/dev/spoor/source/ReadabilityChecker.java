package dev.spoor.source;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Fails the tables of a plan that spoor's account cannot read completely. */
record ReadabilityChecker(JdbcSession session, SourcePlanBuilder builder) {
  private static final Pattern COLUMN_IN_ERROR =
      Pattern.compile("(?i)column:? [\"'`]?([^\\s\"'`)]+)");

  void checkTables(List<TableMapping> tables) {
    List<TableName> names = tables.stream().map(TableMapping::getTableName).toList();
    builder.checkTablePrivilege(CatalogReader.Privilege.READ, names);
    for (TableMapping mapping : tables) {
      if (mapping.table().hasFlag(Table.Flag.ROW_SECURITY)) {
        builder.addTableError(
            mapping.getTableName().toString(),
            ("%s: row-level security may hide rows from spoor, which would look like deletes."
                    + " Connect as a role with BYPASSRLS, or run: ALTER TABLE %s NO FORCE ROW LEVEL SECURITY")
                .formatted(mapping.getTableName(), session.quote(mapping.getTableName())));
      } else if (!mapping.where().isEmpty()
          && builder.findTableError(mapping.getTableName()).isEmpty()) {
        checkFilter(mapping);
      }
    }
  }

  private void checkFilter(TableMapping mapping) {
    try {
      session
          .getDialect()
          .getRowReader()
          .readFirstRows(session, ReadSpec.of(mapping), 0, row -> {});
    } catch (DataStoreException e) {
      if (e.getCategory() == ErrorCategory.BUSY || e.getCategory().isOutage()) {
        throw e.attributeTo(mapping.getTableName().toString());
      }

      throw new ConfigurationException(
          mapping.origin()
              + ": the where of "
              + mapping.getTableName()
              + " is not valid: "
              + e.getReason(),
          suggestColumn(mapping.table(), e)
              .orElse("Write one condition in the source's SQL, like tenant_id = 42."),
          e);
    }
  }

  /** Returns a hint for the column that {@code error} names, if it names one. */
  static Optional<String> suggestColumn(Table table, DataStoreException error) {
    return COLUMN_IN_ERROR
        .matcher(error.getReason())
        .results()
        .findFirst()
        .map(
            column ->
                ConfigurationException.suggestName(
                    column.group(1), Column.listNames(table.columns())));
  }
}
