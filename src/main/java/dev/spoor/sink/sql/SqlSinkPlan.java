package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.sql.Provenance;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The plan for a SQL target.
 *
 * @param tables the tables by source table name, with parents before their children
 * @param setupSql creates the missing state tables
 * @param registrations the registrations that differ from the stored ones
 * @param retired the registrations of tables that the job no longer writes
 */
record SqlSinkPlan(
    SchemaSnapshot schema,
    Map<TableName, SqlTargetTable> tables,
    List<String> setupSql,
    List<SchemaChange> changes,
    List<TableRegistration> registrations,
    List<TableRegistration> retired,
    List<String> errors,
    Map<String, String> tableErrors,
    List<String> dataLoss)
    implements SinkPlan {

  /**
   * Statements for one transaction, and a fallback for when existing rows make them fail.
   *
   * @param sourceTable the table that fails if the statements do; empty if the job does
   * @param removedTable the target table that the statements drop or rename
   */
  record SchemaChange(
      List<String> sql,
      List<String> fallbackSql,
      String sourceTable,
      Optional<TableName> removedTable) {
    SchemaChange(List<String> sql, List<String> fallbackSql) {
      this(sql, fallbackSql, "", Optional.empty());
    }

    SchemaChange withSourceTable(TableName table) {
      return new SchemaChange(sql, fallbackSql, table.toString(), removedTable);
    }
  }

  SqlTargetTable getTable(TableName sourceName) {
    return requireNonNull(tables.get(sourceName));
  }

  @Override
  public List<TargetTable> listTables() {
    return List.copyOf(tables.values());
  }

  @Override
  public List<String> listDdl() {
    return Stream.concat(setupSql.stream(), changes.stream().flatMap(c -> c.sql().stream()))
        .filter(sql -> !sql.startsWith("update spoor_"))
        .toList();
  }

  @Override
  public List<String> listDataLoss() {
    List<String> warnings = new ArrayList<>(dataLoss);
    for (SqlTargetTable table : tables.values()) {
      if (hasUnknownRetention(table.registration())) {
        warnings.add(
            table.registration().name()
                + ": its earlier `deletes` setting is not recorded. If it has rows that the source lacks, a run needs --adopt to delete them.");
      }
    }
    return warnings;
  }

  /** Only {@link #registrations} has the retentions that {@link #withFingerprints} resolved. */
  private boolean hasUnknownRetention(TableRegistration table) {
    return table.getProvenance().retention() == Retention.UNKNOWN
        && registrations.stream()
            .filter(changed -> changed.name().equals(table.name()))
            .allMatch(changed -> changed.getProvenance().retention() == Retention.UNKNOWN);
  }

  @Override
  public Map<TargetTable, String> getUntrustedTables() {
    Map<TableName, TableName> writers = new HashMap<>();
    for (SqlTargetTable table : tables.values()) {
      table.triggers().writtenTables().forEach(name -> writers.put(name, table.name()));
    }
    Map<TargetTable, String> causes = new LinkedHashMap<>();
    for (SqlTargetTable table : tables.values()) {
      if (table.getDefinition().hasFlag(Table.Flag.NOT_DURABLE)) {
        causes.put(table, "is unlogged, and loses its rows in a crash");
      } else if (writers.containsKey(table.name())) {
        causes.put(table, "is written by a trigger on " + writers.get(table.name()));
      }
    }
    return causes;
  }

  /** A fingerprint covers the delete policy, so a matching one proves the policy unchanged. */
  @Override
  public SinkPlan withFingerprints(Function<TargetTable, String> fingerprints) {
    List<TableRegistration> resolved = new ArrayList<>(registrations);
    for (SqlTargetTable table : tables.values()) {
      TableRegistration planned = table.registration();
      if (planned.getProvenance().retention() == Retention.UNKNOWN) {
        TableRegistration replacement = resolveRetention(planned, fingerprints.apply(table));
        resolved.replaceAll(other -> other.name().equals(planned.name()) ? replacement : other);
      }
    }
    return new SqlSinkPlan(
        schema, tables, setupSql, changes, resolved, retired, errors, tableErrors, dataLoss);
  }

  private static TableRegistration resolveRetention(TableRegistration table, String fingerprint) {
    Provenance provenance = table.getProvenance().withRetention(Retention.NONE);
    return table.state().fingerprint().equals(fingerprint)
            || table.state().findResumeKey(fingerprint).isPresent()
        ? table.withSchema(table.storedSchema().withProvenance(provenance))
        : table.withInvalidFingerprint();
  }

  @Override
  public boolean isApplied() {
    return setupSql.isEmpty() && changes.isEmpty() && registrations.isEmpty() && retired.isEmpty();
  }

  @Override
  public Optional<SinkPlan> withoutTables(Set<String> sourceTables) {
    Map<TableName, SqlTargetTable> remaining = new LinkedHashMap<>(tables);
    remaining.keySet().removeIf(name -> sourceTables.contains(name.toString()));
    return Optional.of(
        new SqlSinkPlan(
            schema,
            remaining,
            setupSql,
            changes.stream()
                .filter(change -> !sourceTables.contains(change.sourceTable()))
                .toList(),
            registrations.stream().filter(table -> !sourceTables.contains(table.source())).toList(),
            retired,
            errors,
            tableErrors,
            dataLoss));
  }
}
