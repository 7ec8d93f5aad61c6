package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.BulkInsertStream;
import dev.spoor.jdbc.spi.RowLocator;
import dev.spoor.jdbc.spi.RowWriter;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.JsonScanner;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/** Inserts with COPY, and upserts from one array for each column, so it needs no staging table. */
final class PostgresRowWriter implements RowWriter {
  /** For fewer rows, a prepared insert is cheaper than the extra round trips of a COPY. */
  private static final int MIN_COPY_ROW_COUNT = 16;

  @Override
  public Object convertValue(Object value, ColumnType from, ColumnType to) {
    Object converted = ValueConverter.convertValue(value, from, to);
    if (converted instanceof String text && text.indexOf('\0') >= 0) {
      throw new ValueConversionException("PostgreSQL cannot store the character NUL");
    } else if (to.category() == TypeCategory.JSON
        && to.declared().equals("jsonb")
        && !from.declared().equals("jsonb")) {
      // Rejects duplicate object keys, of which jsonb would keep only one.
      JsonScanner.validate(converted.toString());
    }
    return converted;
  }

  @Override
  public void insertRows(JdbcSession session, WriteSpec spec, List<Row> rows) {
    // COPY ignores rules.
    boolean prefersCopy =
        rows.size() >= MIN_COPY_ROW_COUNT || spec.table().hasFlag(Table.Flag.HAS_RULES);
    spec.expandConstants(
        rows,
        (fullSpec, fullRows) ->
            (prefersCopy
                    ? openBulkInsert(session, fullSpec, fullRows)
                    : Optional.<BulkInsertStream>empty())
                .ifPresentOrElse(
                    BulkInsertStream::finish,
                    () -> insertFromArrays(session, fullSpec, fullRows, "")));
  }

  /** The driver does not read during a COPY, so a trigger's NOTICE messages could deadlock it. */
  @Override
  public Optional<BulkInsertStream> openBulkInsert(
      JdbcSession session, WriteSpec spec, List<Row> firstRows) {
    return spec.table().hasFlag(Table.Flag.HAS_BEFORE_INSERT_TRIGGER) || !spec.constants().isEmpty()
        ? Optional.empty()
        : Optional.of(new CopyInStream(session, spec, firstRows));
  }

  @Override
  public void upsertRows(JdbcSession session, WriteSpec spec, List<Row> rows) {
    spec.expandConstants(
        rows,
        (fullSpec, fullRows) ->
            insertFromArrays(session, fullSpec, fullRows, fullSpec.buildOnConflictClause(session)));
  }

  private static void insertFromArrays(
      JdbcSession session, WriteSpec spec, List<Row> rows, String suffix) {
    List<Column> columns = spec.columns();
    List<ArrayParameter> arrays =
        BinaryCopyRow.findCodecs(spec, rows)
            .map(codecs -> ArrayParameter.ofTuples(rows, codecs))
            .orElseGet(() -> ArrayParameter.ofLines(rows, columns.size()));
    StringJoiner casts = new StringJoiner(", ");
    StringJoiner unnests = new StringJoiner(", ");
    StringJoiner aliases = new StringJoiner(", ");
    for (int i = 0; i < columns.size(); i++) {
      casts.add("c" + i + "::" + PostgresTypeParser.stripModifiers(columns.get(i).type()));
      unnests.add("unnest(?::" + arrays.get(i).getType() + ")");
      aliases.add("c" + i);
    }
    String query = "select %s from rows from (%s) spoor(%s)".formatted(casts, unnests, aliases);
    String sql =
        !suffix.isEmpty() && spec.table().hasFlag(Table.Flag.HAS_RULES)
            ? PostgresUpdateBuilder.buildUpdate(session, spec, query)
            : "insert %s overriding system value %s%s"
                .formatted(spec.buildInsertClause(session), query, suffix);
    session.execute(new SqlFragment(sql, new ArrayList<>(arrays)));
  }

  @Override
  public void setConstraintsDeferred(JdbcSession session, boolean deferred) {
    session.execute("set constraints all " + (deferred ? "deferred" : "immediate"));
  }

  @Override
  public RowLocator getRowLocator() {
    return new PostgresRowLocator();
  }
}
