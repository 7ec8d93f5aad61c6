package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogPlanReport;
import java.util.List;

/**
 * Reports the settings and privileges that reading the WAL lacks, and its effects on the source.
 */
final class WalServerChecker {
  private static final String REQUIREMENTS_QUERY =
      """
      select unnest(array_remove(array[
        case when pg_is_in_recovery() then 'log: wal needs the primary, and the source is a standby. Use the primary''s address.' end,
        case when current_setting('wal_level') <> 'logical' then format(
          'log: wal needs wal_level = logical, and the source has %s. Run: ALTER SYSTEM SET wal_level = logical; then restart the server.',
          current_setting('wal_level')) end,
        case when not exists (select from pg_roles r where rolname = current_user and (rolreplication or rolsuper)
            or rolname = 'rds_replication' and pg_has_role(r.oid, 'member'))
          then format('role "%s" may not read the WAL. Run: ALTER ROLE %I REPLICATION', current_user, current_user) end,
        case when ? and not has_database_privilege(current_database(), 'create')
          then format('role "%s" may not create a publication. Set install: manual, or run: GRANT CREATE ON DATABASE %I TO %I',
            current_user, current_database(), current_user) end,
        case when ? and count(*) >= current_setting('max_replication_slots')::int then format(
          'the source has no free replication slot. Run: ALTER SYSTEM SET max_replication_slots = %s; then restart the server.',
          count(*) + 10) end], null))
      from pg_replication_slots where not temporary""";

  private WalServerChecker() {}

  /** Returns whether the job can read the WAL. */
  static boolean checkServer(
      JdbcSession session,
      LogJob job,
      ReplicationSlot slot,
      boolean hasPublication,
      boolean hasSlot,
      LogPlanReport report) {
    List<String> errors =
        session.queryStrings(
            REQUIREMENTS_QUERY, !hasPublication && !job.installsManually(), !hasSlot);
    errors.forEach(report::addError);
    addNotes(session, report);
    if (!hasSlot) {
      checkOtherSlots(session, job, slot, report);
    }
    return errors.isEmpty();
  }

  private static void checkOtherSlots(
      JdbcSession session, LogJob job, ReplicationSlot slot, LogPlanReport report) {
    for (String database :
        session.queryStrings(
            "select database from pg_replication_slots where slot_name = ?", slot.getName())) {
      report.addError(
          "the job's replication slot is in the database %s. If the job has left that database, run there: SELECT pg_drop_replication_slot('%s')"
              .formatted(database, slot.getName()));
    }
    if (!slot.publication().equals(job.captureName())
        && ReplicationSlot.listPublications(session).containsValue(job.captureName())) {
      report.addWarning(
          "%1$s serves another target. If that target no longer exists, its slot keeps WAL without limit: run `spoor remove --queue %1$s` for this job."
              .formatted(job.captureName()));
    }
  }

  private static void addNotes(JdbcSession session, LogPlanReport report) {
    report.addSideEffect(
        "Each table gets REPLICA IDENTITY FULL, so that no update can fail for lack of a key. An update or delete then also logs the old row. `spoor remove` restores the former identity.");
    report.addSideEffect(
        "A migration that gives a table a virtual column, or a column list in another publication, must also set its REPLICA IDENTITY DEFAULT. Otherwise its updates fail until the job does that.");
    report.addSideEffect(
        "Setting the identity waits for open transactions on the table, and its users wait behind that for up to half a second per attempt. A published table cannot be SET UNLOGGED.");
    if (session.queryString("show max_slot_wal_keep_size").equals("-1")) {
      report.addSideEffect(
          "While the job is stopped, its slot keeps all WAL. To bound that, run: ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf();");
    }
    if (session.queryString("show max_wal_senders").equals("0")) {
      report.addWarning(
          "The source allows no stream, so the WAL is polled. Run: ALTER SYSTEM SET max_wal_senders = 10; then restart the server.");
    }
  }
}
