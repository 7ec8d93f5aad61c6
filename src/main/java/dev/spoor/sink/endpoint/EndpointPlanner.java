package dev.spoor.sink.endpoint;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.StoredSchema;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Compares a job's tables with their registrations in the state store. Makes one plan. */
final class EndpointPlanner {
  private final JobConfig job;
  private final boolean adopt;
  private final Map<String, TableRegistration> unmatched = new HashMap<>();
  private final Map<TableName, EndpointTable> tables = new LinkedHashMap<>();
  private final List<TableRegistration> changed = new ArrayList<>();
  private final List<String> rekeyed = new ArrayList<>();
  private final List<String> errors = new ArrayList<>();
  private final Map<String, String> tableErrors = new HashMap<>();

  EndpointPlanner(JobConfig job, List<TableRegistration> stored, boolean adopt) {
    this.job = job;
    this.adopt = adopt;
    stored.forEach(registration -> unmatched.put(registration.name(), registration));
  }

  EndpointSinkPlan planTables(List<TableMapping> mappings, boolean hasStateTables) {
    EndpointConfig endpoint = job.target().endpoint().orElseThrow();

    mappings.forEach(mapping -> planTable(mapping.withStructuredValuesAsJson()));
    errors.addAll(Destinations.listErrors(endpoint, tables.values()));
    // A table that has left the job keeps its keys, and is reconciled if it returns.
    unmatched.values().stream()
        .filter(registration -> !registration.state().equals(TableState.NEW))
        .forEach(registration -> changed.add(registration.withState(TableState.NEW)));
    return new EndpointSinkPlan(
        endpoint.getStateAddress(job.name()),
        tables,
        changed,
        rekeyed,
        errors,
        tableErrors,
        !adopt && !job.capture().kind().equals(CaptureConfig.QUEUE),
        hasStateTables);
  }

  private void planTable(TableMapping mapping) {
    TableName source = mapping.getTableName();
    String name = DeliveredRowStore.buildTableName(job.name(), source);
    TableRegistration stored = unmatched.remove(name);
    StoredSchema previous = stored == null ? StoredSchema.NONE : stored.storedSchema();
    List<String> key = mapping.listTargetKeyNames();
    boolean isRekeyed = stored != null && !previous.key().equals(key);
    // Without a key, a row cannot be marked.
    boolean retainsRows =
        mapping.deletePolicy() instanceof DeletePolicy.Ignore
            || (key.isEmpty() && mapping.deletePolicy() instanceof DeletePolicy.SoftDelete);
    if (isRekeyed) {
      rekeyed.add(name);
      if (!adopt) {
        tableErrors.put(
            source.toString(),
            "the key of %s was %s and is now %s, so consumers hold its rows under keys that no event will delete. Clear their copy, then run with --adopt to send every row again."
                .formatted(source, previous.key(), key));
      }
    } else if (previous.provenance().retention() == Retention.RETAINED && !retainsRows && !adopt) {
      errors.add(
          "%s: %s had `deletes: ignore`. Run with --adopt to send the deletes that were withheld."
              .formatted(mapping.origin(), source));
    }
    boolean hasSteps = !job.steps().isEmpty();
    StoredSchema schema =
        new StoredSchema(
            key,
            hasSteps ? previous.columns() : Map.of(),
            hasSteps && previous.requiresFullComparison(),
            previous.provenance().withRetention(retainsRows ? Retention.RETAINED : Retention.NONE));
    TableState state = stored == null || isRekeyed ? TableState.NEW : stored.state();
    var registration =
        new TableRegistration(name, job.name(), source.toString(), true, schema, state);
    if (!registration.equals(stored)) {
      changed.add(registration);
    }
    tables.put(source, new EndpointTable(job, mapping, registration, stored != null && !isRekeyed));
  }
}
