package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Writes a table that has triggers and no key. No row can be read back by itself, so all inserts of
 * a pull are written at once, between two scans of the table.
 */
final class KeylessWriter {
  private static final int MAX_ATTEMPTS = 4;
  private static final int ROWS_PER_PARTITION = 200_000;

  private final JdbcSession session;
  private final TableWriter tableWriter;
  private final SqlTargetTable table;
  private final WriteVerifier verifier;
  private final SpillManager spillManager;
  private final RejectedRowWriter rejectedRows;
  private SpillableRowBuffer pending;
  private boolean deleteSuppressed;

  KeylessWriter(
      JdbcSession session,
      TableWriter tableWriter,
      SpillManager spillManager,
      RejectedRowWriter rejectedRows) {
    this.session = session;
    this.tableWriter = tableWriter;
    this.table = tableWriter.getTable();
    this.verifier = new WriteVerifier(session, table);
    this.spillManager = spillManager;
    this.rejectedRows = rejectedRows;
    this.pending = spillManager.createBuffer();
  }

  void addRows(List<Row> rows) {
    if (!deleteSuppressed) {
      rows.forEach(pending);
    }
  }

  /** Rolls back if a trigger keeps a row, which the following inserts would duplicate. */
  void deleteAllRows(String deleteSql) {
    SpillableRowBuffer remainingRows = spillManager.createBuffer();
    session.runInSavepoint(
        category -> remainingRows.getRowCount() > 0,
        () -> {
          session.execute(deleteSql);
          scanTable(remainingRows);
          if (remainingRows.getRowCount() > 0) {
            throw verifier.createRollback();
          }
        });
    deleteSuppressed |= remainingRows.getRowCount() > 0;
    remainingRows.forEachBatch(rows -> rejectRows(rows, WriteVerifier.DELETE_SUPPRESSED));
  }

  /** Inserts the rows. {@code retryRows} gets those that a constraint or a type rejected. */
  void flushRows(Consumer<List<Row>> retryRows) {
    for (int attempt = 1; pending.getRowCount() > 0; attempt++) {
      Comparison comparison = new Comparison();
      scanTable(row -> comparison.addStoredRow(row, -1));
      SpillableRowBuffer inserted = spillManager.createBuffer();
      SpillableRowBuffer rejected = spillManager.createBuffer();
      SpillableRowBuffer unchanged = spillManager.createBuffer();
      SpillableRowBuffer changed = spillManager.createBuffer();
      session.runInSavepoint(
          category -> changed.getRowCount() > 0,
          () -> {
            pending.forEachBatch(rows -> insertRows(rows, inserted, rejected));
            scanTable(row -> comparison.addStoredRow(row, 1));
            comparison.splitRows(inserted, unchanged, changed);
            if (changed.getRowCount() > 0) {
              throw verifier.createRollback();
            }
          });
      rejected.forEachBatch(retryRows);
      pending = spillManager.createBuffer();
      if (changed.getRowCount() > 0) {
        String reason = comparison.describeDifference();
        changed.forEachBatch(rows -> rejectRows(rows, reason));
        if (attempt < MAX_ATTEMPTS) {
          pending = unchanged;
        } else {
          unchanged.forEachBatch(rows -> rejectRows(rows, reason));
        }
      }
    }
  }

  private void insertRows(
      List<Row> rows, SpillableRowBuffer inserted, SpillableRowBuffer rejected) {
    Set<Row> failed = tableWriter.tryRows(Operation.INSERT, rows, true);
    rows.forEach(row -> (failed.contains(row) ? rejected : inserted).accept(row));
  }

  private void scanTable(Consumer<Row> consumer) {
    ReadSpec readSpec = table.buildReadSpec(session, table.writeSpec().columns());
    session.getDialect().getRowReader().scanRows(session, readSpec, consumer);
  }

  private void rejectRows(List<Row> rows, String reason) {
    rejectedRows.rejectRows(table, Operation.INSERT, rows, reason);
  }

  /** The multiset difference between the table after and before the inserts. */
  private final class Comparison {
    private final SpillableRowBuffer signedDigests = spillManager.createBuffer();
    private final long[] columnSums = new long[table.columns().size()];
    private long rowCount;

    void addStoredRow(Row row, long sign) {
      signedDigests.accept(new Key(table.normalizeTargetRow(row).computeDigest(), sign));
      addToSums(row, sign);
    }

    /** Partitions {@code inserted} by whether the table gained the row, in bounded memory. */
    void splitRows(
        SpillableRowBuffer inserted, SpillableRowBuffer unchanged, SpillableRowBuffer changed) {
      long partitionCount = signedDigests.getRowCount() / ROWS_PER_PARTITION + 1;
      for (long i = 0; i < partitionCount; i++) {
        long partition = i;
        Map<Long, Long> gained = new HashMap<>();
        signedDigests.forEachRow(
            entry -> {
              long digest = (Long) requireNonNull(entry.get(0));
              if (Math.floorMod(digest, partitionCount) == partition) {
                gained.merge(digest, (Long) requireNonNull(entry.get(1)), Long::sum);
              }
            });
        inserted.forEachRow(
            row -> {
              long digest = table.normalizeSourceRow(row).computeDigest();
              if (Math.floorMod(digest, partitionCount) == partition) {
                addToSums(table.convertRow(row), -1);
                (gained.merge(digest, -1L, Long::sum) >= 0 ? unchanged : changed).accept(row);
              }
            });
      }
    }

    String describeDifference() {
      List<String> columns = verifier.listDifferingColumns(new long[columnSums.length], columnSums);
      return rowCount != 0 || columns.isEmpty()
          ? WriteVerifier.SKIPPED
          : WriteVerifier.describeChange(columns);
    }

    private void addToSums(Row row, long sign) {
      long[] digests = verifier.digestValues(row);
      for (int i = 0; i < digests.length; i++) {
        columnSums[i] += sign * digests[i];
      }
      rowCount += sign;
    }
  }
}
