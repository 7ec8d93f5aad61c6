package dev.spoor.source;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@link ChangeSource#planCapture}. {@link SourcePlanBuilder} creates it.
 *
 * @param captureVersions for each table, a string that changes whenever the capture may have missed
 *     a change
 * @param incompletelyCapturedTables the tables whose changes the capture may miss undetected
 * @param ddl the statements that are still to run, in groups that each take one transaction
 * @param errors why the job cannot run, each with its fix
 * @param sideEffects how the capture affects the application; printed by {@code plan}, not logged
 * @param state what the source that made this plan needs to act on it; opaque to other callers
 * @param tableErrors the failed tables, which stay in {@code mappings} but must not be read
 */
public record SourcePlan(
    SchemaSnapshot schema,
    List<TableMapping> mappings,
    Map<TableName, String> captureVersions,
    Set<TableName> incompletelyCapturedTables,
    List<List<String>> ddl,
    List<String> errors,
    List<String> warnings,
    List<String> sideEffects,
    Continuity continuity,
    @Nullable Object state,
    TableErrors tableErrors) {

  /** Whether the source continues the state that the target has from it. */
  public enum Continuity {
    INTACT,
    /** A table was created again without spoor's triggers, by a migration or by a restore. */
    TABLE_REPLACED,
    /** The source lacks changes that the target has from it. */
    RESTORED
  }

  /** Whether the source may lack changes that the target has from it. */
  public boolean mayBeRestored() {
    return continuity != Continuity.INTACT;
  }

  public <T> T getState(Class<T> type) {
    return type.cast(requireNonNull(state));
  }

  /** Returns this plan with more failed tables. */
  public SourcePlan withFailedTables(Map<String, String> causes) {
    return new SourcePlan(
        schema,
        mappings,
        captureVersions,
        incompletelyCapturedTables,
        ddl,
        errors,
        warnings,
        sideEffects,
        continuity,
        state,
        tableErrors.withCauses(causes));
  }

  /** Returns the groups of {@link #ddl} without those of the failed tables. */
  public List<List<String>> listRunnableDdl() {
    Set<List<String>> deferred = new HashSet<>();
    tableErrors
        .causes()
        .keySet()
        .forEach(table -> deferred.add(tableErrors.ddlGroups().getOrDefault(table, List.of())));
    return ddl.stream().filter(group -> !deferred.contains(group)).toList();
  }
}
