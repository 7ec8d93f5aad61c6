package dev.spoor.sink.sql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.Provenance;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.TableRegistration;

/** Determines whether a job can delete rows of an existing table, and so needs {@code --adopt}. */
record RetentionPlanner(TableDraft draft, TableMapping mapping, boolean adopt) {
  static Retention getDeclaredRetention(TableMapping mapping) {
    return mapping.deletePolicy() instanceof DeletePolicy.Apply
        ? Retention.NONE
        : Retention.RETAINED;
  }

  static String hashWhere(TableMapping mapping) {
    return mapping.where().isEmpty() ? "" : RowCodec.hashText(mapping.where());
  }

  /** Plans a table that is not registered to this job. Without {@code --adopt} it must be empty. */
  Retention planAdoption() {
    Retention declared = getDeclaredRetention(mapping);
    if (!adopt && draft.hasRows()) {
      draft.addDataLoss(
          ": it has %d rows that this job did not write. --adopt overwrites those whose key the source has%s.",
          countRows(""), declared == Retention.NONE ? ", and deletes the others" : "");
    }
    return declared;
  }

  /** Plans a table that this job has written before, as {@code stored} records. */
  Retention planEdit(TableRegistration stored) {
    Retention declared = getDeclaredRetention(mapping);
    Provenance previous = stored.getProvenance();
    boolean compared = previous.isRecorded() && !stored.state().fingerprint().isEmpty();
    Retention retention =
        previous.retention().needsCheck() && compared ? Retention.NONE : previous.retention();
    if (adopt || mapping.table().hasFlag(Table.Flag.APPEND_ONLY)) {
      return declared;
    } else if (!stored.source().equals(mapping.getTableName().toString()) && draft.hasRows()) {
      return planSourceChange(stored.source(), retention, declared);
    } else if (declared == Retention.RETAINED) {
      return declared;
    } else if (retention == Retention.NONE) {
      describeReconcile(stored);
      return retention;
    } else if (!draft.hasRows()) {
      return Retention.NONE;
    } else if (retention == Retention.UNKNOWN) {
      return retention;
    }
    long softDeletedCount =
        draft
            .original
            .findColumn(previous.softDeleteColumn())
            .map(c -> countRows(draft.session.quote(c.name()) + " is not null"))
            .orElse(0L);
    if (softDeletedCount > 0) {
      draft.addError(
          " in the target has %d rows that are marked as deleted, and the job no longer keeps them. Set `deletes: { mark: %s }` again, or run with --adopt to delete them.",
          softDeletedCount, previous.softDeleteColumn());
    }
    draft.addDataLoss(
        ": the job no longer has `deletes: ignore` or `mark`, so a run would delete the %srows that only the target has. That needs --adopt.",
        softDeletedCount > 0 ? softDeletedCount + " marked " : "");
    return Retention.UNCHECKED;
  }

  private Retention planSourceChange(String oldSource, Retention retention, Retention declared) {
    String deletion =
        declared == Retention.NONE ? ", and delete the others, which needs --adopt" : "";
    draft.addDataLoss(
        ": its %d rows are from %s. A run would overwrite them with those of %s%s.",
        countRows(""), oldSource, mapping.getTableName(), deletion);
    if (retention != Retention.NONE) {
      draft.addError(
          " in the target may hold retained rows of %s, which %s would overwrite or delete. Choose another name with `as`, or run with --adopt.",
          oldSource, mapping.getTableName());
    }
    return declared == Retention.NONE ? Retention.UNCHECKED : declared;
  }

  private void describeReconcile(TableRegistration stored) {
    if (!mapping.where().isEmpty()
        && !hashWhere(mapping).equals(stored.getProvenance().whereHash())) {
      draft.addDataLoss(": its `where` changed, so a run deletes the rows that do not match it.");
    } else if (stored.state().equals(TableState.NEW) && draft.hasRows()) {
      draft.addDataLoss(
          ": the table is out of date, so a run reconciles it and deletes the rows that the source lacks.");
    }
  }

  private long countRows(String condition) {
    String restricted = draft.restrictCondition(condition);
    String whereClause = restricted.isEmpty() ? "" : " where " + restricted;
    JdbcSession session = draft.session;
    String from = session.getDialect().getRowReader().buildFromClause(session, draft.original);
    return Long.parseLong(session.queryString("select count(*) from " + from + whereClause));
  }
}
