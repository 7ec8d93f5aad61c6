package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.LargeObjectSupport;
import dev.spoor.jdbc.definition.PartitionSupport;
import dev.spoor.jdbc.definition.PortableFunction;
import dev.spoor.jdbc.definition.SqlLexer;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads definitions, sequences and locks from {@code pg_catalog}. */
final class PostgresDefinitionReader implements DefinitionReader {
  static final SqlLexer LEXER = SqlLexer.forStandardSql(false);

  private static final String PROGRAM_OBJECTS_QUERY =
      """
      select description from (
        select case relkind when 'v' then 'view ' when 'm' then 'materialized view ' else 'foreign table ' end || oid::regclass,
          'pg_class'::regclass, oid, relnamespace
        from pg_class where relkind in ('v', 'm', 'f')
        union all select case prokind when 'p' then 'procedure ' else 'function ' end || oid::regprocedure, 'pg_proc'::regclass, oid, pronamespace
        from pg_proc where proname !~ '^spoor_'
        union all select 'trigger ' || tgname || ' on ' || tgrelid::regclass, 'pg_class'::regclass, c.oid, relnamespace
        from pg_trigger join pg_class c on c.oid = tgrelid where not tgisinternal and tgparentid = 0 and tgname !~ '^spoor_'
        union all select 'rule ' || rulename || ' on ' || ev_class::regclass, 'pg_class'::regclass, c.oid, relnamespace
        from pg_rewrite join pg_class c on c.oid = ev_class where ev_type <> '1') o(description, class, id, namespace)
      where id >= 16384 and namespace::regnamespace::text !~ '^pg_'
        and not exists (select from pg_depend where classid = class and objid = id and deptype in ('e', 'i'))
      order by 1""";

  @Override
  public String getDialectName() {
    return PostgresDialect.NAME;
  }

  @Override
  public SqlLexer getLexer() {
    return LEXER;
  }

  /** {@code concat} is absent, since it skips null. */
  @Override
  public Optional<PortableFunction> findFunction(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "now",
              "current_timestamp",
              "localtimestamp",
              "current_date",
              "localtime",
              "transaction_timestamp",
              "statement_timestamp",
              "clock_timestamp" ->
              PortableFunction.CURRENT_TIME;
          case "gen_random_uuid", "uuid_generate_v4", "uuidv4" -> PortableFunction.GENERATE_UUID;
          case "length", "char_length", "character_length" -> PortableFunction.CHARACTER_LENGTH;
          case "octet_length" -> PortableFunction.OCTET_LENGTH;
          case "lower" -> PortableFunction.LOWER;
          case "upper" -> PortableFunction.UPPER;
          case "trim", "btrim" -> PortableFunction.TRIM;
          case "||" -> PortableFunction.CONCAT;
          case "abs" -> PortableFunction.ABS;
          case "coalesce" -> PortableFunction.COALESCE;
          case "nullif" -> PortableFunction.NULLIF;
          default -> null;
        });
  }

  @Override
  public Map<TableName, TableDefinition> readDefinitions(
      JdbcSession session, Collection<TableName> tables) {
    return new PostgresDefinitionQueries(session, tables).readDefinitions();
  }

  @Override
  public List<String> listProgramObjects(JdbcSession session) {
    return session.queryStrings(PROGRAM_OBJECTS_QUERY);
  }

  @Override
  public List<Counter> readCounters(JdbcSession session, Collection<TableName> tables) {
    List<Counter> counters = new ArrayList<>();
    for (PostgresSequence sequence : PostgresSequence.readAll(session)) {
      if (sequence.column().isEmpty() || tables.contains(sequence.table())) {
        Optional<BigInteger> nextValue = Optional.empty();
        if (sequence.readable()) {
          String query =
              "select last_value::numeric + is_called::int * %d::numeric from %s"
                  .formatted(sequence.increment(), sequence.name());
          nextValue = Optional.of(new BigInteger(session.queryString(query)));
        }
        counters.add(
            new Counter(
                sequence.table(),
                sequence.column(),
                sequence.name(),
                nextValue,
                sequence.increment(),
                sequence.exclusive() ? "" : sequence.buildCreateSql()));
      }
    }
    return counters;
  }

  @Override
  public boolean hasUncommittedWrites(
      JdbcSession session, Collection<TableName> tables, String queue) {
    String query =
        """
        select 1 from pg_locks where mode = 'RowExclusiveLock' and granted
          and database = (select oid from pg_database where datname = current_database())
          and coalesce(pg_partition_root(relation), relation) = any (%s)""";
    return !session.queryStrings(query.formatted(buildOidArray(session, tables))).isEmpty();
  }

  /** Returns SQL for the oids of {@code tables}, with null for a missing table. */
  static String buildOidArray(JdbcSession session, Collection<TableName> tables) {
    return tables.stream()
        .map(table -> "to_regclass(" + session.quoteLiteral(session.quote(table)) + ")")
        .collect(joining(", ", "array[", "]::oid[]"));
  }

  @Override
  public Optional<LargeObjectSupport> getLargeObjectSupport() {
    return Optional.of(new PostgresLargeObjects());
  }

  @Override
  public Optional<PartitionSupport> getPartitionSupport() {
    return Optional.of(new PostgresPartitions());
  }
}
