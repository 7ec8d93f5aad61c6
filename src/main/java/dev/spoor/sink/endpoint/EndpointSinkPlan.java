package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.ConnectionUri;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.sql.TableRegistration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The plan for an endpoint, which has no schema: only its state store needs tables.
 *
 * @param tables the tables by source table name, with parents before their children
 * @param changed the registrations that differ from the stored ones
 * @param rekeyed the names of those registrations whose stored keys have other columns
 * @param requiresUnusedDestination whether only earlier events can show that the state was lost
 * @param hasStateTables false if registering the job must create some
 */
record EndpointSinkPlan(
    ConnectionUri stateAddress,
    Map<TableName, EndpointTable> tables,
    List<TableRegistration> changed,
    List<String> rekeyed,
    List<String> errors,
    Map<String, String> tableErrors,
    boolean requiresUnusedDestination,
    boolean hasStateTables)
    implements SinkPlan {

  EndpointTable getTable(TableName sourceName) {
    return requireNonNull(tables.get(sourceName));
  }

  @Override
  public List<TargetTable> listTables() {
    return List.copyOf(tables.values());
  }

  @Override
  public List<String> listDdl() {
    return tables.values().stream()
        .filter(table -> !table.exists())
        .map(
            table ->
                ValueFormatter.toSingleLine(
                    "send the rows of %s to %s, and keep their keys and hashes in %s"
                        .formatted(table.getSourceName(), table.getDestination(), stateAddress)))
        .toList();
  }

  @Override
  public Optional<SinkPlan> withoutTables(Set<String> sourceTables) {
    Map<TableName, EndpointTable> remaining = new LinkedHashMap<>(tables);
    remaining.values().removeIf(table -> sourceTables.contains(table.getRegistration().source()));
    List<TableRegistration> remainingChanges =
        changed.stream().filter(table -> !sourceTables.contains(table.source())).toList();
    return Optional.of(
        new EndpointSinkPlan(
            stateAddress,
            remaining,
            remainingChanges,
            rekeyed,
            errors,
            tableErrors,
            requiresUnusedDestination,
            hasStateTables));
  }

  @Override
  public boolean isApplied() {
    return hasStateTables && changed.isEmpty();
  }

  /** Returns empty if the table registered as {@code name} has left the job. */
  Optional<EndpointTable> findTable(String name) {
    return tables.values().stream()
        .filter(table -> table.getRegistration().name().equals(name))
        .findFirst();
  }
}
