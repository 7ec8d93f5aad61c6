package dev.spoor.source.dolt;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.model.TableName;
import dev.spoor.source.AbstractJdbcSnapshot;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.SourcePlan;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The source as of the commit {@link #head}. */
abstract class CommitSnapshot extends AbstractJdbcSnapshot {
  final CommitReader commitReader;
  final String head;
  final Acknowledgement acknowledgement;

  CommitSnapshot(
      JdbcSession session, SourcePlan sourcePlan, String head, Acknowledgement acknowledgement) {
    super(session, sourcePlan);
    this.commitReader = session.getDialect().getCommitReader().orElseThrow();
    this.head = head;
    this.acknowledgement = acknowledgement;
  }

  /**
   * Returns the tables that differ between two commits, and checks out {@code to}. {@code from} may
   * be empty.
   */
  static Set<TableName> findChangedTables(JdbcSession session, String from, String to) {
    Map<TableName, String> before = from.isEmpty() ? Map.of() : readTableHashes(session, from);
    Map<TableName, String> after = readTableHashes(session, to);
    Set<TableName> changed = new HashSet<>(before.keySet());
    changed.addAll(after.keySet());
    changed.removeIf(table -> Objects.equals(before.get(table), after.get(table)));
    return changed;
  }

  /** Checks out {@code commit}, and returns the content hash of each of its tables. */
  static Map<TableName, String> readTableHashes(JdbcSession session, String commit) {
    CommitReader commitReader = session.getDialect().getCommitReader().orElseThrow();
    commitReader.checkOutCommit(session, commit);
    return commitReader.readTableHashes(session);
  }

  /** Whether the commit that is checked out has the plan's schema. */
  boolean hasPlannedSchema() {
    return super.matchesPlan();
  }

  /** {@link DoltSource#openSnapshot} has already checked the schema. */
  @Override
  public boolean matchesPlan() {
    return true;
  }

  @Override
  public boolean hasUncapturedTruncate() {
    return false;
  }

  @Override
  public boolean listsEveryChange() {
    return false;
  }
}
