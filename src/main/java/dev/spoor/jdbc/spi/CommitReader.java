package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads the commits of a versioned database. Refs and hashes are untrusted input. */
public interface CommitReader {
  /**
   * One commit.
   *
   * @param date in UTC; users can set it, so it cannot serve as an offset
   */
  record Commit(
      String hash,
      List<String> parents,
      String committer,
      String email,
      String date,
      String message) {}

  /** Receives the old and the new image of one changed row. */
  @FunctionalInterface
  interface DiffHandler {
    void accept(Operation operation, Row before, Row after);
  }

  /** Returns the branch that a job follows if it names none. */
  String getDefaultBranch(JdbcSession session);

  /** Lists the names of all branches and tags. */
  List<String> listRefs(JdbcSession session);

  /** Returns the hash of a branch, tag or commit; empty if unknown or garbage-collected. */
  Optional<String> resolveRef(JdbcSession session, String ref);

  /** Lists the commits after {@code from} (unless empty) up to {@code to}, parents first. */
  List<Commit> listCommits(JdbcSession session, String from, String to);

  /** Makes {@code session} read the tables as of the commit {@code hash}, until it is closed. */
  void checkOutCommit(JdbcSession session, String hash);

  /** Returns a hash of each table's definition and rows in the checked-out commit. */
  Map<TableName, String> readTableHashes(JdbcSession session);

  /** Reads a table of the checked-out commit. Equal schema versions imply equal definitions. */
  Table readTable(JdbcSession session, TableName name);

  /** Whether {@link #readDiff} is complete for {@code table}, given an unchanged definition. */
  boolean canDiff(Table table);

  /** Streams the rows that differ between the commits {@code from} and {@code to}. */
  void readDiff(
      JdbcSession session,
      String from,
      String to,
      TableName table,
      List<Column> oldColumns,
      List<Column> newColumns,
      DiffHandler handler);
}
