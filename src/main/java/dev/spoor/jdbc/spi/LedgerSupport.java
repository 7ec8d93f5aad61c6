package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Table;
import java.util.List;
import java.util.Optional;

/** Keeps {@code _dqe_changes}: one row for each source row, with the time of its last change. */
public interface LedgerSupport {
  /** The prefix of the ledger's tables and triggers. */
  String PREFIX = "_dqe_";

  /** Only a ledger that spoor created has this table, and the column {@code seq}. */
  String SUSPECTS = "_dqe_suspects";

  int FORMAT = 1;

  /** Returns the statements that create the ledger's tables. */
  List<String> buildCreateSql();

  /** Returns {@code table} with its rowid as the key, or empty if it has no rowid. */
  Optional<Table> withRowidKey(JdbcSession session, Table table);

  /** Returns the expected triggers of {@code tables}, which come from {@link #withRowidKey}. */
  List<TriggerDefinition> buildTriggers(JdbcSession session, List<Table> tables);

  /** Returns SQL that marks all rows as changed, and each entry without a row as deleted. */
  List<String> buildBackfillSql(JdbcSession session, Table table);

  /** Returns SQL that marks all entries of the dropped {@code table} as deleted. */
  String buildRetireSql(JdbcSession session, String table);

  /** Whether the entries match the rows of {@code table}. VACUUM can renumber the rows. */
  boolean isConsistent(JdbcSession session, Table table);
}
