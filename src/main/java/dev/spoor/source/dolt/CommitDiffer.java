package dev.spoor.source.dolt;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Lists the rows in which a table at {@code commit} differs from the table at another commit: with
 * Dolt's diff where that is complete, or else by reading both.
 *
 * @param columns the columns of the listed rows; null where a commit lacks the column
 * @param after the table's schema at {@code commit}; empty if it was dropped
 */
record CommitDiffer(
    JdbcSession session, List<Column> columns, String where, String commit, Optional<Table> after) {
  /** Receives the new row, or the old row of a delete. */
  @FunctionalInterface
  interface DiffHandler {
    void accept(Operation operation, long keyHash, Row row);
  }

  void diffAgainst(String parent, Optional<Table> before, DiffHandler handler) {
    CommitReader commitReader = session.getDialect().getCommitReader().orElseThrow();
    if (!where.isEmpty()
        || columns.stream().anyMatch(Column::isComputed)
        || before.isEmpty()
        || after.isEmpty()
        || !commitReader.canDiff(after.get())
        || !after.get().schemaVersion().equals(before.get().schemaVersion())) {
      diffByScanning(parent, before, handler);
      return;
    }
    RevisionReader reader = new RevisionReader(before.get());
    commitReader.readDiff(
        session,
        parent,
        commit,
        reader.table.name(),
        reader.readColumns,
        reader.readColumns,
        (operation, oldRow, newRow) -> {
          Row sourceRow = operation == Operation.DELETE ? oldRow : newRow;
          Row row = reader.projectRow(sourceRow);
          // An update of excluded columns alone is not listed.
          if (operation != Operation.UPDATE
              || row.computeDigest() != reader.projectRow(oldRow).computeDigest()) {
            handler.accept(operation, reader.hashKey(sourceRow), row);
          }
        });
  }

  private void diffByScanning(String parent, Optional<Table> before, DiffHandler handler) {
    LongStream.Builder oldKeyHashes = LongStream.builder();
    LongStream.Builder oldRowHashes = LongStream.builder();
    scanRows(
        parent,
        before,
        (keyHash, row) -> {
          oldKeyHashes.add(keyHash);
          oldRowHashes.add(31 * keyHash + row.computeDigest());
        });
    HashMultiset oldKeys = new HashMultiset(oldKeyHashes);
    HashMultiset oldRows = new HashMultiset(oldRowHashes);
    LongStream.Builder newKeyHashes = LongStream.builder();
    scanRows(
        commit,
        after,
        (keyHash, row) -> {
          newKeyHashes.add(keyHash);
          boolean existed = oldKeys.removeOne(keyHash);
          if (!oldRows.removeOne(31 * keyHash + row.computeDigest())) {
            handler.accept(existed ? Operation.UPDATE : Operation.INSERT, keyHash, row);
          }
        });
    HashMultiset newKeys = new HashMultiset(newKeyHashes);
    scanRows(
        parent,
        before,
        (keyHash, row) -> {
          if (!newKeys.removeOne(keyHash)) {
            handler.accept(Operation.DELETE, keyHash, row);
          }
        });
  }

  private void scanRows(String hash, Optional<Table> table, BiConsumer<Long, Row> consumer) {
    if (table.isPresent()) {
      RevisionReader reader = new RevisionReader(table.get());
      Dialect dialect = session.getDialect();
      dialect.getCommitReader().orElseThrow().checkOutCommit(session, hash);
      ReadSpec spec = new ReadSpec(reader.table, reader.readColumns, where);
      dialect
          .getRowReader()
          .scanRows(
              session, spec, row -> consumer.accept(reader.hashKey(row), reader.projectRow(row)));
    }
  }

  /** Converts the rows of the table at one commit to {@link #columns}. */
  private final class RevisionReader {
    final Table table;
    final List<Column> readColumns;
    final int[] columnIndexes;
    final int[] keyIndexes;

    RevisionReader(Table table) {
      this.table = table;
      List<String> outputNames = Column.listNames(columns);
      this.readColumns = new ArrayList<>(columns.stream().filter(Column::isComputed).toList());
      List<String> computedNames = Column.listNames(readColumns);
      table.columns().stream()
          .filter(
              column -> outputNames.contains(column.name()) || table.key().contains(column.name()))
          .filter(column -> !computedNames.contains(column.name()))
          .forEach(readColumns::add);
      this.columnIndexes =
          outputNames.stream().mapToInt(Column.listNames(readColumns)::indexOf).toArray();
      this.keyIndexes =
          table.key().stream().mapToInt(Column.listNames(readColumns)::indexOf).toArray();
    }

    long hashKey(Row row) {
      return keyIndexes.length == 0
          ? projectRow(row).computeDigest()
          : Key.of(row, keyIndexes).computeDigest();
    }

    Row projectRow(Row row) {
      @Nullable Object[] values = new Object[columnIndexes.length];
      for (int i = 0; i < values.length; i++) {
        Object value = columnIndexes[i] < 0 ? null : row.get(columnIndexes[i]);
        values[i] =
            value == null
                ? null
                : convertValue(
                    value, readColumns.get(columnIndexes[i]).type(), columns.get(i).type());
      }
      return Row.of(values);
    }

    private static Object convertValue(Object value, ColumnType from, ColumnType to) {
      try {
        return from.equals(to) || (from.category() == to.category() && to.dialectName().isEmpty())
            ? value
            : ValueConverter.convertValue(value, from, to);
      } catch (ValueConversionException e) {
        return new InvalidValue("the column had the type " + from.declared() + " in this commit");
      }
    }
  }
}
