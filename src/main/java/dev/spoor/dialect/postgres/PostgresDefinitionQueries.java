package dev.spoor.dialect.postgres;

import static dev.spoor.dialect.postgres.PostgresDefinitionReader.LEXER;
import static java.util.Objects.requireNonNullElse;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.PartitionSupport;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import dev.spoor.jdbc.definition.TableDefinition.Index;
import dev.spoor.jdbc.definition.TableDefinition.IndexPart;
import dev.spoor.jdbc.definition.TableDefinition.Reference;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.model.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the definitions of some tables, with one query for each catalog. Used once. */
final class PostgresDefinitionQueries {
  private static final String NOT_VALIDATED = "the source has not validated it";

  /** Each query starts with the schema and the name of a table of {@code t}. */
  private static final String TABLES_CTE =
      """
      with recursive t as (
        select c.*, n.nspname from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where c.oid = any (%s) and c.relkind in ('r', 'p'))
      """;

  private static final String TABLES_QUERY =
      """
      select nspname, relname, obj_description(oid, 'pg_class'), array_to_string(reloptions, ', '), relkind = 'p',
        relkind = 'r' and exists (select from pg_inherits where inhrelid = t.oid),
        exists (select from pg_partition_tree(case when relkind = 'p' then oid end) where level > 0 and (
          exists (select from pg_index join pg_class x on x.oid = indexrelid where indrelid = relid and not x.relispartition)
          or exists (select from pg_constraint where conrelid = relid and contype in ('c', 'f') and coninhcount = 0))),
        relpersistence = 'u'
      from t""";

  private static final String COLUMNS_QUERY =
      """
      select nspname, relname, attname, attnotnull, pg_get_expr(adbin, adrelid), attgenerated, attidentity,
        col_description(t.oid, attnum), case when attcollation <> y.typcollation then attcollation::regcollation::text end,
        concat_ws(', ', case when attstorage <> y.typstorage then 'set storage ' ||
            case attstorage when 'p' then 'plain' when 'e' then 'external' when 'm' then 'main' else 'extended' end end,
          case when attstattarget >= 0 then 'set statistics ' || attstattarget end)
      from t join pg_attribute on attrelid = t.oid and attnum > 0 and not attisdropped join pg_type y on y.oid = atttypid
      left join pg_attrdef on adrelid = t.oid and adnum = attnum order by t.oid, attnum""";

  private static final String INDEXES_QUERY =
      """
      select nspname, t.relname, x.relname, indisunique or indisexclusion, pg_get_indexdef(indexrelid), pg_get_constraintdef(k.oid),
        coalesce(pg_get_expr(indpred, indrelid), ''), amname, not indimmediate, indisexclusion,
        array(select pg_get_indexdef(indexrelid, n, false) from generate_series(1, indnkeyatts) n order by n),
        array(select indoption[n] & 1 = 1 from generate_series(0, indnkeyatts - 1) n order by n)
      from t join pg_index on indrelid = t.oid and indisvalid and not indisprimary
      join pg_class x on x.oid = indexrelid join pg_am m on m.oid = x.relam
      left join pg_constraint k on conindid = indexrelid and contype in ('u', 'x') order by x.relname""";

  private static final String CONSTRAINTS_QUERY =
      """
      select t.nspname, t.relname, conname, contype, convalidated, pg_get_expr(conbin, conrelid), pg_get_constraintdef(k.oid),
        n.nspname, p.relname, confmatchtype = 'f' and cardinality(conkey) > 1, condeferrable, condeferred
      from t join pg_constraint k on conrelid = t.oid and conparentid = 0 and contype in ('c', 'f', 'p')
      left join pg_class p on p.oid = confrelid left join pg_namespace n on n.oid = p.relnamespace order by conname""";

  /** Follows a table to its indexes, defaults and constraints, and those to extensions' members. */
  private static final String EXTENSIONS_QUERY =
      """
      , o(rel, class, id) as (
        select oid, 'pg_class'::regclass::oid, oid from t
        union select t.oid, classid, objid from t join pg_depend on refclassid = 'pg_class'::regclass and refobjid = t.oid and deptype = 'a'
        union select t.oid, 'pg_class'::regclass::oid, indexrelid from t join pg_index on indrelid = t.oid),
      r(rel, class, id) as (
        select * from o
        union select rel, refclassid, refobjid from r join pg_depend on classid = class and objid = id
        where refclassid in ('pg_type'::regclass, 'pg_proc'::regclass, 'pg_operator'::regclass, 'pg_opclass'::regclass, 'pg_extension'::regclass))
      select t.nspname, t.relname, extname, format('create extension if not exists %I cascade', extname)
      from r join t on t.oid = rel join pg_extension e on class = 'pg_extension'::regclass and e.oid = id and e.oid >= 16384 order by extname""";

  @FunctionalInterface
  private interface DefinitionHandler {
    void handleRow(TableDefinition definition, ResultSet row) throws SQLException;
  }

  private final JdbcSession session;
  private final String tablesCte;
  private final String defaultSchema;
  private final Map<TableName, TableDefinition> definitions = new HashMap<>();
  private final Map<List<Object>, PostgresSequence> sequencesByColumn = new HashMap<>();

  PostgresDefinitionQueries(JdbcSession session, Collection<TableName> tables) {
    this.session = session;
    this.tablesCte = TABLES_CTE.formatted(PostgresDefinitionReader.buildOidArray(session, tables));
    this.defaultSchema = session.queryString("select current_schema()");
  }

  Map<TableName, TableDefinition> readDefinitions() {
    PostgresSequence.readAll(session)
        .forEach(use -> sequencesByColumn.put(List.of(use.table(), use.column()), use));
    runQuery(TABLES_QUERY, PostgresDefinitionQueries::readTable);
    runQuery(
        EXTENSIONS_QUERY,
        (table, row) -> table.addAttribute(Kind.PREREQUISITE, row.getString(3), row.getString(4)));
    runQuery(
        PostgresTypeDefinitions.QUERY,
        (table, row) -> PostgresTypeDefinitions.readType(session, table, row));
    runQuery(PostgresRowSecurity.QUERY, PostgresRowSecurity::readOptions);
    runQuery(COLUMNS_QUERY, this::readColumn);
    runQuery(INDEXES_QUERY, PostgresDefinitionQueries::readIndex);
    runQuery(CONSTRAINTS_QUERY, this::readConstraint);
    return definitions;
  }

  private void runQuery(String query, DefinitionHandler handler) {
    session.forEachRow(
        SqlFragment.of(tablesCte + query),
        row ->
            handler.handleRow(
                definitions.computeIfAbsent(
                    readName(row, 1), name -> TableDefinition.createEmpty()),
                row));
  }

  private TableName readName(ResultSet row, int schemaIndex) throws SQLException {
    return Catalogs.toTableName(
        defaultSchema, row.getString(schemaIndex), row.getString(schemaIndex + 1));
  }

  private static void addIfPresent(
      TableDefinition table, Kind kind, String name, @Nullable String sql) {
    if (sql != null && !sql.isEmpty()) {
      table.addAttribute(kind, name, sql);
    }
  }

  private static void readTable(TableDefinition table, ResultSet row) throws SQLException {
    addIfPresent(table, Kind.COMMENT, "", row.getString(3));
    addIfPresent(
        table,
        Kind.TABLE_OPTION,
        "storage parameters",
        row.getString(4) == null ? null : "set (" + row.getString(4) + ")");
    if (row.getBoolean(8)) {
      table
          .attributes()
          .add(
              new Attribute(
                  Kind.TABLE_OPTION,
                  "persistence",
                  "set unlogged",
                  "",
                  "a crash would empty the copy"));
    }
    List<String> omissions =
        List.of(
            PartitionSupport.OMISSION,
            "inheritance",
            "an index or a constraint of a single partition");
    for (int i = 0; i < omissions.size(); i++) {
      if (row.getBoolean(5 + i)) {
        table.omissions().add(omissions.get(i));
      }
    }
  }

  private void readColumn(TableDefinition table, ResultSet row) throws SQLException {
    String column = row.getString(3);
    addIfPresent(table, Kind.NOT_NULL, column, row.getBoolean(4) ? "not null" : null);
    addIfPresent(table, Kind.COMMENT, column, row.getString(8));
    addIfPresent(table, Kind.COLLATION, column, row.getString(9));
    addIfPresent(table, Kind.COLUMN_OPTION, column, row.getString(10));
    PostgresSequence sequence = sequencesByColumn.get(List.of(readName(row, 1), column));
    if (!row.getString(6).isEmpty()) {
      String storage = row.getString(6).equals("s") ? "stored" : "virtual";
      table
          .attributes()
          .add(new Attribute(Kind.GENERATED_COLUMN, column, row.getString(5), storage, ""));
    } else if (sequence == null) {
      addIfPresent(table, Kind.DEFAULT, column, row.getString(5));
    } else {
      addGeneratedKey(table, sequence, row.getString(7), row.getString(5));
    }
  }

  private static void addGeneratedKey(
      TableDefinition table,
      PostgresSequence sequence,
      String identity,
      @Nullable String defaultSql) {
    String sql = "";
    if (!identity.isEmpty()) {
      sql =
          "generated %s as identity (%s)"
              .formatted(identity.equals("a") ? "always" : "by default", sequence.options());
    } else if (sequence.exclusive()) {
      sql = "as " + sequence.dataType() + " " + sequence.options();
    } else {
      table.addAttribute(Kind.PREREQUISITE, sequence.name(), sequence.buildCreateSql());
      addIfPresent(table, Kind.DEFAULT, sequence.column(), defaultSql);
    }
    String nativeFeature =
        sequence.shared()
            ? "other columns share the sequence " + sequence.name()
            : sequence.increment() == 1
                ? ""
                : "the sequence " + sequence.name() + " increments by " + sequence.increment();
    table
        .attributes()
        .add(new Attribute(Kind.GENERATED_KEY, sequence.column(), sql, nativeFeature, ""));
  }

  private static void readIndex(TableDefinition table, ResultSet row) throws SQLException {
    TokenReader statement = LEXER.createReader(row.getString(5));
    statement.readUntil(Set.of("using"));
    String nativeSql = requireNonNullElse(row.getString(6), statement.peekRemainder());
    String[] expressions = (String[]) row.getArray(11).getArray();
    Boolean[] descending = (Boolean[]) row.getArray(12).getArray();
    List<IndexPart> parts = new ArrayList<>();
    for (int i = 0; i < expressions.length; i++) {
      parts.add(new IndexPart(expressions[i], 0, descending[i], ""));
    }
    String nativeFeature = "";
    if (row.getBoolean(10)) {
      nativeFeature = "an exclusion constraint";
    } else if (!row.getString(8).matches("btree|hash|brin")) {
      nativeFeature = "a " + row.getString(8) + " index";
    } else if (row.getBoolean(9)) {
      nativeFeature = "a deferrable unique key";
    } else if (row.getBoolean(4) && nativeSql.contains("NULLS NOT DISTINCT")) {
      nativeFeature = "NULLS NOT DISTINCT";
    }
    table
        .indexes()
        .add(
            new Index(
                row.getString(3),
                row.getBoolean(4),
                parts,
                row.getString(7),
                nativeSql,
                nativeFeature));
  }

  private void readConstraint(TableDefinition table, ResultSet row) throws SQLException {
    String name = row.getString(3);
    boolean validated = row.getBoolean(5);
    if (row.getString(7).endsWith(" NOT ENFORCED")) {
      table.omissions().add("constraint " + name + ", which the source does not enforce");
    } else if (row.getString(4).equals("c")) {
      table
          .attributes()
          .add(
              new Attribute(
                  Kind.CHECK, name, row.getString(6), "", validated ? "" : NOT_VALIDATED));
    } else if (row.getString(4).equals("f")) {
      table.foreignKeys().add(readForeignKey(row));
    } else if (row.getBoolean(11) && !row.getString(7).contains("WITHOUT OVERLAPS")) {
      table
          .attributes()
          .add(
              new Attribute(
                  Kind.PRIMARY_KEY,
                  name,
                  readTiming(row),
                  "",
                  "spoor's writes need an immediate key"));
    } else {
      if (!name.equals(row.getString(2) + "_pkey")) {
        table.addAttribute(Kind.PRIMARY_KEY, name, "");
      }
      if (row.getString(7).contains("WITHOUT OVERLAPS")) {
        table.omissions().add("the options of " + row.getString(7));
      }
    }
  }

  private Reference readForeignKey(ResultSet row) throws SQLException {
    TokenReader clause = LEXER.createReader(row.getString(7));
    clause.accept("foreign", "key");
    List<String> columns = clause.readNames();
    clause.readUntil(Set.of("("));
    List<String> parentColumns = clause.readNames();
    clause.readUntil(Set.of("on"));
    String onUpdate = readAction(clause, "update");
    String onDelete = readAction(clause, "delete");

    return new Reference(
        row.getString(3),
        columns,
        readName(row, 8),
        parentColumns,
        onDelete,
        onUpdate,
        row.getBoolean(10),
        readTiming(row),
        row.getBoolean(5));
  }

  private static String readTiming(ResultSet row) throws SQLException {
    return row.getBoolean(12)
        ? "deferrable initially deferred"
        : row.getBoolean(11) ? "deferrable" : "";
  }

  private static String readAction(TokenReader clause, String event) {
    if (!clause.accept("on", event)) {
      return "no action";
    }
    String action =
        SqlToken.joinTokens(clause.readUntil(Set.of("on", "deferrable", "not", "(")))
            .toLowerCase(Locale.ROOT);
    return clause.peekToken().matches("(")
        ? action + " " + SqlToken.joinTokens(clause.readTerm())
        : action;
  }
}
