package dev.spoor.sink.sql;

import static java.util.stream.Collectors.toSet;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.RegistrationName;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.StoredSchema;
import dev.spoor.state.sql.TableRegistration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Decides whether {@code job} may write a target table, from the registrations of all jobs.
 *
 * @param registrations the stored registrations, by {@link RegistrationName}
 * @param jobNames the registered jobs; a table's registration outlives its job
 */
record TableOwnership(
    String job,
    Map<String, TableRegistration> registrations,
    Set<String> jobNames,
    Discriminator discriminator) {
  static TableOwnership loadOwnership(StateTables stateTables) {
    return stateTables.exists()
        ? new TableOwnership(
            stateTables.job(),
            stateTables.loadRegistrations(),
            stateTables.listJobs().stream().map(JobState::name).collect(toSet()),
            Discriminator.NONE)
        : new TableOwnership(stateTables.job(), Map.of(), Set.of(), Discriminator.NONE);
  }

  TableOwnership withDiscriminator(Map<String, String> values) {
    return new TableOwnership(job, registrations, jobNames, new Discriminator(values));
  }

  private String formatName(TableName table) {
    String name = new RegistrationName(table.toString(), discriminator.values()).formatName();
    if (!discriminator.isEmpty() && name.length() > RegistrationName.MAX_LENGTH) {
      throw new ConfigurationException(
          "the name of %s and %s have more than %d characters together"
              .formatted(table, discriminator, RegistrationName.MAX_LENGTH),
          "Shorten the discriminator.");
    }
    return name;
  }

  /** Lists the registrations of {@code table} that have another discriminator than the job's. */
  private List<TableRegistration> listOtherParts(TableName table) {
    String ownName = formatName(table);
    String tableName = table.toString();
    return registrations.values().stream()
        .filter(other -> other.name().startsWith(tableName) && !other.name().equals(ownName))
        .filter(other -> RegistrationName.parseName(other.name()).table().equals(tableName))
        .toList();
  }

  /** Returns the stored registration, transferred to this job and source table, or a new one. */
  TableRegistration buildRegistration(TableName name, String source, boolean exists) {
    TableRegistration stored = registrations.get(formatName(name));
    // The job that created a shared table lets the others widen its columns too.
    boolean managed =
        !exists
            || (!discriminator.isEmpty()
                && listOtherParts(name).stream().anyMatch(TableRegistration::managed));
    if (stored == null || !exists) {
      TableState state = stored == null ? TableState.NEW : stored.withInvalidFingerprint().state();
      return new TableRegistration(
          formatName(name), job, source, managed, StoredSchema.NONE, state);
    }
    TableRegistration transferred = stored.withOwner(job, source);
    return transferred.equals(stored) ? stored : transferred.withInvalidFingerprint();
  }

  /** Adds an error unless the job may write the existing table; returns the table's retention. */
  Retention checkExistingTable(TableDraft draft, TableMapping mapping, boolean adopt) {
    Table table = draft.original;
    TableRegistration stored = registrations.get(formatName(table.name()));
    checkSharedTable(draft);
    boolean mayWrite = adopt || (stored != null && stored.job().equals(job));
    if (table.hasFlag(Table.Flag.NO_TRANSACTIONS) || table.hasFlag(Table.Flag.VIRTUAL)) {
      draft.addTableError(
          " in the target cannot roll a write back. Make it a transactional table, on MySQL with: ALTER TABLE %s ENGINE = InnoDB",
          draft.session.quote(table.name()));
    } else if (table.hasFlag(Table.Flag.ROW_SECURITY)) {
      draft.addTableError(
          " in the target hides rows by row-level security. Connect as its owner, or as a role with BYPASSRLS.");
    } else if (!mayWrite && stored != null && jobNames.contains(stored.job())) {
      addAdoptionError(
          draft,
          " in the target belongs to the job %s%s, or take it over with --adopt.",
          stored.job(),
          discriminator.isEmpty()
              ? ". Choose another name with `as`"
              : " under " + discriminator + ". Choose another value");
    } else if (!mayWrite && draft.hasRows()) {
      addAdoptionError(
          draft,
          " in the target holds rows that this job did not write. Run with --adopt to make it equal to the source, which deletes the others.");
    }
    RetentionPlanner planner = new RetentionPlanner(draft, mapping, adopt);
    return stored != null && stored.job().equals(job)
        ? planner.planEdit(stored)
        : planner.planAdoption();
  }

  /** Adds an error, even with {@code --adopt}, if the job could reach the rows of another job. */
  private void checkSharedTable(TableDraft draft) {
    discriminator.convertValues(
        draft.session, draft.original, error -> draft.addError(" in the target %s", error));
    for (TableRegistration other : listOtherParts(draft.original.name())) {
      if (!other.job().equals(job)
          && jobNames.contains(other.job())
          && !isSuperseded(other)
          && !discriminator.isDisjointFrom(Discriminator.of(other), draft.original)) {
        draft.addError(
            " in the target is written by the job %s with %s, and this job has %s. Give both jobs the same discriminator columns with different values, or choose another name with `as`.",
            other.job(), Discriminator.of(other), discriminator);
      }
    }
  }

  /** Whether the job of {@code registration} now writes its source table under another name. */
  private boolean isSuperseded(TableRegistration registration) {
    return registration.state().equals(TableState.NEW)
        && registrations.values().stream()
            .anyMatch(
                other ->
                    other.job().equals(registration.job())
                        && other.source().equals(registration.source())
                        && !other.state().equals(TableState.NEW));
  }

  /** Returns the registrations of {@code tables} that differ from the stored ones. */
  List<TableRegistration> listChanged(Collection<SqlTargetTable> tables) {
    return tables.stream()
        .map(SqlTargetTable::registration)
        .filter(planned -> !planned.equals(registrations.get(planned.name())))
        .toList();
  }

  /** Returns the job's registrations that have state, and are not among {@code plannedTables}. */
  List<TableRegistration> listRetired(Set<TableName> plannedTables) {
    Set<String> names = plannedTables.stream().map(this::formatName).collect(toSet());
    return registrations.values().stream()
        .filter(stored -> stored.job().equals(job) && !names.contains(stored.name()))
        .filter(stored -> !stored.state().equals(TableState.NEW))
        .toList();
  }

  /**
   * A table that appears in the source of a running job fails alone. Otherwise the job's settings
   * are the cause.
   */
  @SuppressWarnings("AnnotateFormatMethod")
  private void addAdoptionError(TableDraft draft, String format, Object... arguments) {
    List<TableRegistration> written =
        registrations.values().stream()
            .filter(table -> table.job().equals(job) && !table.state().equals(TableState.NEW))
            .toList();
    if (written.isEmpty()
        || written.stream().anyMatch(table -> table.source().equals(draft.registration.source()))) {
      draft.addError(format, arguments);
    } else {
      draft.addTableError(format, arguments);
    }
  }
}
