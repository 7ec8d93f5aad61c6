package dev.spoor.jdbc.spi;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlText;
import dev.spoor.model.Column;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Describes what the source derives from its tables: views, and a job's computed columns. */
public abstract class QueryInspector {
  /** The functions and keywords of any engine whose value differs between two reads of a row. */
  private static final Pattern VOLATILE_FUNCTIONS =
      Pattern.compile(
          "\\b(?:(?:current_(?:timestamp|date|time|user|role)|localtime(?:stamp)?|session_user|utc_(?:timestamp|date|time))\\b"
              + "|(?:now|sysdate|curdate|curtime|(?:statement|transaction)_timestamp|current_setting|txid_current|nextval"
              + "|rand|random|randomblob|random_bytes|uuid|uuid_short|sys_guid|connection_id|last_insert_(?:row)?id)(?=\\s*\\()"
              + "|(?:unix_timestamp|unixepoch|julianday|datetime|date|time|user)(?=\\s*\\(\\s*\\))"
              + "|age(?=\\s*\\([^,()]*\\)))");

  /** A date function of {@code 'now'}, or such a literal with a temporal type. */
  private static final Pattern CURRENT_TIME_LITERAL =
      Pattern.compile(
          "(?i)\\b(?:date|time|datetime|julianday|unixepoch|strftime|timediff)\\s*\\([^()]*'now'"
              + "|\\b(?:date|timestamp|timestamptz)\\s*'(?:now|today)'|'(?:now|today)'\\s*::\\s*(?:date|time)");

  /**
   * A view or a materialized view.
   *
   * @param version changes with its definition
   * @param references the tables and views that it reads directly
   * @param captureGap why its rows can change although those do not, as a predicate such as "is
   *     materialized"; else empty
   */
  public record View(TableName name, String version, Set<TableName> references, String captureGap) {
    public static final String MATERIALIZED = "is materialized";
  }

  /** Lists the views in the schemas that {@code schema} covers. */
  public abstract List<View> listViews(JdbcSession session, SchemaSnapshot schema);

  /**
   * Returns {@code columns} with the types and flags of their values.
   *
   * @param columns computed columns of {@code table}, or the columns of a view; never empty
   * @throws DataStoreException if the source rejects an expression
   */
  public abstract List<Column> resolveTypes(JdbcSession session, Table table, List<Column> columns);

  /**
   * Checks a table that the catalog does not list.
   *
   * @return the error if the account has no privilege on {@code table}; empty if it was dropped
   */
  public Optional<DataStoreException> findAccessError(JdbcSession session, TableName table) {
    return Optional.empty();
  }

  /** Returns the SQL of {@code view}. */
  public String readDefinition(JdbcSession session, View view) {
    return view.version();
  }

  /**
   * Returns all tables that a view reads.
   *
   * @param views the result of {@link #listNestedViews} for that view
   */
  public Set<TableName> findBaseTables(JdbcSession session, List<View> views) {
    Set<TableName> tables = new LinkedHashSet<>();
    views.forEach(view -> tables.addAll(view.references()));
    views.forEach(view -> tables.remove(view.name()));
    return tables;
  }

  /** Returns a user's or an engine's function among {@code names} that is not deterministic. */
  protected Optional<String> findVolatileRoutine(JdbcSession session, List<String> names) {
    return Optional.empty();
  }

  /** Returns a function in {@code sql} whose value does not depend on its arguments alone. */
  public final Optional<String> findVolatileFunction(JdbcSession session, String sql) {
    Matcher function = VOLATILE_FUNCTIONS.matcher(SqlText.maskQuotedText(sql));
    if (function.find()) {
      return Optional.of(function.group());
    } else if (CURRENT_TIME_LITERAL.matcher(sql).find()) {
      return Optional.of("the current time");
    }
    List<String> names = SqlText.listFunctionNames(sql);
    return names.isEmpty() ? Optional.empty() : findVolatileRoutine(session, names);
  }

  /** Whether each view in {@code schema} still has its version. Runs no query if there is none. */
  public final boolean matchesViews(JdbcSession session, SchemaSnapshot schema) {
    List<Table> tables =
        schema.tables().values().stream().filter(table -> table.hasFlag(Table.Flag.VIEW)).toList();
    List<View> views = tables.isEmpty() ? List.of() : listViews(session, schema);
    return tables.stream()
        .allMatch(
            table ->
                table.schemaVersion().equals(computeVersion(listNestedViews(table.name(), views))));
  }

  /** Lists the view {@code name}, and then those of {@code views} that it reads at any depth. */
  public static List<View> listNestedViews(TableName name, List<View> views) {
    List<View> nested =
        new ArrayList<>(views.stream().filter(view -> view.name().equals(name)).toList());
    for (int i = 0; i < nested.size(); i++) {
      Set<TableName> references = nested.get(i).references();
      nested.addAll(
          views.stream()
              .filter(view -> references.contains(view.name()) && !nested.contains(view))
              .toList());
    }
    return nested;
  }

  /** Returns the {@link Table#schemaVersion} for a result of {@link #listNestedViews}. */
  public static String computeVersion(List<View> views) {
    return RowCodec.hashText(views.stream().map(View::version).collect(joining("\n")));
  }

  /** Runs {@code query}, which must return no row, and maps each column of its result. */
  public static <T> List<T> describeQuery(
      JdbcSession session, String query, ColumnMapper<T> mapper) {
    return session.withConnection(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            ResultSetMetaData metadata = statement.executeQuery(query).getMetaData();
            List<T> results = new ArrayList<>();
            for (int index = 1; index <= metadata.getColumnCount(); index++) {
              results.add(mapper.mapColumn(metadata, index));
            }
            return results;
          }
        });
  }

  /** Returns a query for {@code columns} as {@code c0}, {@code c1} and so on. */
  protected static String buildQuery(
      JdbcSession session, String from, List<Column> columns, int limit) {
    return IntStream.range(0, columns.size())
        .mapToObj(i -> RowReader.buildValueExpression(session, columns.get(i)) + " as c" + i)
        .collect(joining(", ", "select ", " from " + from + " limit " + limit));
  }

  /** Reads the description of the result column at {@code index}, which starts at 1. */
  @FunctionalInterface
  public interface ColumnMapper<T> {
    T mapColumn(ResultSetMetaData metadata, int index) throws SQLException;
  }

  /** Returns those of {@code relations} whose name occurs in {@code sql}, in whatever role. */
  protected static Set<TableName> findNamedRelations(String sql, Set<TableName> relations) {
    Set<String> names = SqlText.listNames(sql);
    Set<TableName> named = new LinkedHashSet<>(relations);
    named.removeIf(relation -> !names.contains(relation.table().toLowerCase(Locale.ROOT)));
    return named;
  }
}
