package dev.spoor.dialect.postgres;

import static dev.spoor.dialect.postgres.PostgresTypeParser.stripModifiers;
import static java.util.Objects.requireNonNull;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.RowSizeLimit;
import dev.spoor.jdbc.spi.SizeProbe;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** Reads with COPY, which has no bind parameters, so keys are quoted literals. */
final class PostgresRowReader extends RowReader {
  @Override
  protected void executeQuery(
      JdbcSession session, SqlFragment sql, List<Column> columns, Consumer<Row> consumer) {
    TypeCategory[] categories =
        columns.stream().map(Column::getCategory).toArray(TypeCategory[]::new);
    RowSizeLimit limit = new RowSizeLimit(session);
    if (SqlAsciiText.isUsedBy(session)) {
      copyOut(
          session,
          sql,
          SqlAsciiText.COPY_OPTIONS,
          line ->
              consumer.accept(
                  limit.checkRow(SqlAsciiText.parseLine(line, categories), categories.length)));
      return;
    }
    copyOut(
        session,
        sql,
        "",
        line ->
            consumer.accept(limit.checkRow(new TextCopyRow(line, categories), categories.length)));
  }

  /** The binary format relies on the planned types, which only a large pull validates first. */
  @Override
  protected void executeLargeQuery(
      JdbcSession session, SqlFragment sql, List<Column> columns, Consumer<Row> consumer) {
    List<BinaryTypeCodec> codecs = BinaryTypeCodec.forColumns(columns).orElse(null);
    if (codecs == null || SqlAsciiText.isUsedBy(session)) {
      executeQuery(session, sql, columns, consumer);
      return;
    }
    RowSizeLimit limit = new RowSizeLimit(session);
    copyOut(
        session,
        sql,
        " (format binary)",
        message -> {
          // No valid field count starts with the header's first byte.
          byte[] tuple =
              message[0] == BinaryCopyRow.HEADER[0]
                  ? Arrays.copyOfRange(message, BinaryCopyRow.HEADER.length, message.length)
                  : message;
          if (tuple[0] != BinaryCopyRow.TRAILER[0]) {
            consumer.accept(limit.checkRow(new BinaryCopyRow(tuple, codecs), codecs.size()));
          }
        });
  }

  static void copyOut(
      JdbcSession session, SqlFragment query, String options, Consumer<byte[]> consumer) {
    String sql = "copy (" + query.text() + ") to stdout" + options;
    session.withConnection(
        connection -> {
          CopyOut copy = connection.unwrap(PGConnection.class).getCopyAPI().copyOut(sql);
          try {
            for (byte[] row = copy.readFromCopy(); row != null; row = copy.readFromCopy()) {
              consumer.accept(row);
            }
          } finally {
            if (copy.isActive()) {
              session.discardConnection();
            }
          }
          return true;
        });
  }

  @Override
  protected String buildSelectExpression(JdbcSession session, Column column) {
    String value = buildValueExpression(session, column);
    return column.type().declared().equals("money")
        ? value + "::numeric"
        : PostgresSizeGuard.buildExpression(value, column);
  }

  @Override
  protected Optional<SizeProbe> findSizeProbe(JdbcSession session, Column column) {
    return PostgresSizeGuard.findProbe(buildValueExpression(session, column), column);
  }

  /** An error aborts the transaction, unless it occurs in a savepoint. */
  @Override
  public Optional<DataStoreException> tryQuery(
      JdbcSession session, Predicate<ErrorCategory> isRecoverable, Runnable query) {
    if (!session.isInTransaction()) {
      return super.tryQuery(session, isRecoverable, query);
    }
    // JdbcSession releases its savepoints lazily, which fails after the release of table locks.
    session.execute("savepoint spoor_query");
    Optional<DataStoreException> error = super.tryQuery(session, isRecoverable, query);
    session.execute((error.isPresent() ? "rollback to spoor_query; " : "") + "release spoor_query");
    return error;
  }

  @Override
  protected void stabilizeScanOrder(JdbcSession session) {
    session.execute(
        "set local synchronize_seqscans = off; set local max_parallel_workers_per_gather = 0");
  }

  @Override
  protected SqlFragment buildOperand(JdbcSession session, Column column, Object value) {
    String literal = session.quoteLiteral(TextCopyRow.formatValue(value));
    return SqlFragment.of(literal + "::" + stripModifiers(column.type()));
  }

  @Override
  protected void prepareComparisons(JdbcSession session, Table table) {
    ExtensionOperators.extendSearchPath(session, table);
  }

  @Override
  protected int getMaxKeyCount(Table table) {
    return 10_000;
  }

  /** ONLY excludes the rows of inheriting tables, which are replicated separately. */
  @Override
  public String buildFromClause(JdbcSession session, Table table) {
    return (table.hasFlag(Table.Flag.PARTITIONED) ? "" : "only ") + session.quote(table.name());
  }

  @Override
  protected SqlFragment buildKeyCondition(JdbcSession session, Table table, List<Key> keys) {
    List<Column> key = table.listKeyColumns();
    String names = session.quote(table.key());
    if (key.size() == 1 && key.get(0).getCategory() != TypeCategory.ARRAY) {
      String array = buildArrayLiteral(session, keys, 0) + "::" + stripModifiers(key.get(0).type());
      return SqlFragment.of(names + " = any (" + array + "[])");
    }
    StringJoiner casts = new StringJoiner(", ");
    StringJoiner arrays = new StringJoiner(", ");
    StringJoiner aliases = new StringJoiner(", ");
    for (int i = 0; i < key.size(); i++) {
      casts.add("c" + i + "::" + stripModifiers(key.get(i).type()));
      arrays.add(buildArrayLiteral(session, keys, i) + "::text[]");
      aliases.add("c" + i);
    }
    return SqlFragment.of(
        "(%s) in (select %s from unnest(%s) spoor(%s))".formatted(names, casts, arrays, aliases));
  }

  /** Before version 15, only a subquery is hashed. */
  @Override
  protected String buildInList(String integers) {
    return "select unnest('{" + integers + "}'::bigint[])";
  }

  private static String buildArrayLiteral(JdbcSession session, List<Key> keys, int index) {
    StringJoiner array = new StringJoiner(",", "{", "}");
    for (Key key : keys) {
      Object value = requireNonNull(key.get(index));
      array.add(value instanceof Long ? value.toString() : quoteElement(value));
    }
    return session.quoteLiteral(array.toString());
  }

  private static String quoteElement(Object value) {
    return '"' + TextCopyRow.formatValue(value).replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
