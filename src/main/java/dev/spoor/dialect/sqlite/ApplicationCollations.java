package dev.spoor.dialect.sqlite;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.sqlite.Collation;
import org.sqlite.SQLiteConnection;

/**
 * Collations that only the application registers. An index under one is in an order that spoor
 * cannot search, so the row reader compares such columns as binary, in a scan.
 */
final class ApplicationCollations {
  private static final Set<String> BUILT_IN = Set.of("binary", "nocase", "rtrim");

  /**
   * Lets SQLite open an index for a scan. Any comparison fails, since its result would be wrong.
   */
  private static final class Placeholder extends Collation {
    private final String name;

    Placeholder(String name) {
      this.name = name;
    }

    @Override
    protected int xCompare(String first, String second) {
      throw new ConfigurationException(
          "only the application has the collation " + name,
          "Write COLLATE BINARY after that column in the job's SQL.");
    }
  }

  private ApplicationCollations() {}

  /**
   * Returns the lower-case names of the columns that have such a collation, or whose primary key
   * has.
   */
  static Set<String> findColumns(String lowerCaseTableSql, List<UniqueIndex> indexes) {
    Set<String> names = new HashSet<>();
    if (!lowerCaseTableSql.contains("collate")) {
      return names;
    }
    for (String definition : UniqueIndex.splitDefinition(lowerCaseTableSql)) {
      List<String> tokens = UniqueIndex.listTokens(definition);
      for (int i = 1; i + 1 < tokens.size(); i++) {
        if (tokens.get(i).equals("collate") && !isBuiltIn(tokens.get(i + 1))) {
          names.add(StringUtils.strip(tokens.get(0), "'"));
        }
      }
    }
    indexes.stream()
        .filter(UniqueIndex::primary)
        .flatMap(index -> index.terms().stream())
        .filter(term -> !isBuiltIn(term.collation()))
        .forEach(term -> names.add(term.text().toLowerCase(Locale.ROOT)));
    return names;
  }

  /** Flags {@code column} if it is among the {@code names} from {@link #findColumns}. */
  static Column flagColumn(Column column, Set<String> names) {
    return names.contains(column.name().toLowerCase(Locale.ROOT))
        ? column.withFlag(Column.Flag.EXTERNAL_COMPARISON)
        : column;
  }

  static boolean isUsedByKey(Table table) {
    return table.listKeyColumns().stream()
        .anyMatch(column -> column.hasFlag(Column.Flag.EXTERNAL_COMPARISON));
  }

  /** A WITHOUT ROWID table cannot even be scanned unless the collations of its key exist. */
  static void registerPlaceholders(JdbcSession session, Table table) {
    if (session.getPool().getRole() != ConnectionRole.SOURCE
        || table.columns().stream()
            .noneMatch(column -> column.hasFlag(Column.Flag.EXTERNAL_COMPARISON))) {
      return;
    }
    String query =
        """
        select x.coll from pragma_table_list(?) t join pragma_index_list(t.name) i join pragma_index_xinfo(i.name) x
        where t.wr and i.origin = 'pk' and x.key""";
    for (String name : session.queryStrings(query, table.name().table())) {
      if (!isRegistered(session, name)) {
        session.withConnection(
            connection -> {
              Collation.create(
                  connection.unwrap(SQLiteConnection.class), name, new Placeholder(name));
              return true;
            });
      }
    }
  }

  /** {@code pragma collation_list} also lists the collations that the schema only names. */
  private static boolean isRegistered(JdbcSession session, String name) {
    try {
      session.queryStrings("explain select 'a' < 'b' collate " + session.quote(name));
      return true;
    } catch (DataStoreException e) {
      return false;
    }
  }

  private static boolean isBuiltIn(String collation) {
    return BUILT_IN.contains(StringUtils.strip(collation, "'").toLowerCase(Locale.ROOT));
  }
}
