package dev.spoor.sink.migration;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.model.RegistrationName;
import dev.spoor.model.TableName;
import dev.spoor.sink.CutoverReport;
import dev.spoor.state.JobState;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds the objects that have waited for cutover, and reports what is left to do by hand. */
record SchemaCompleter(
    JobConfig job, SourceCatalog source, ConnectionPool target, List<MigratedTable> tables) {
  CutoverReport completeSchema(Supplier<SchemaSynchronizer> synchronizerFactory) {
    if (!job.targetOptions().fullSchema()) {
      List<String> remaining = new ArrayList<>();
      if (tables.stream().anyMatch(MigratedTable::managed)) {
        remaining.add(
            "the tables that spoor created have no defaults, generated keys, indexes or constraints, since the job lacks `schema: full`");
      }
      if (!job.targetOptions().fallBack()) {
        remaining.addAll(source.readCatalog(DefinitionReader::listProgramObjects));
      }
      return CutoverReport.of(List.of(), remaining);
    }
    SchemaSynchronizer synchronizer = synchronizerFactory.get();
    synchronizer.dropObsoleteObjects();
    Map<String, String> otherWriters = listOtherWriters();
    List<String> remaining = new ArrayList<>();
    List<PlannedObject> objects = new ArrayList<>();
    for (PlannedObject planned : synchronizer.listMissingObjects()) {
      String otherJob =
          otherWriters.getOrDefault(
              planned.table().toString(),
              otherWriters.get(planned.parent().map(TableName::toString).orElse("")));
      if (otherJob == null || !planned.isDeferred()) {
        objects.add(planned);
      } else {
        remaining.add(
            planned.table()
                + ": its constraints wait for the cutover of the job "
                + otherJob
                + ", which writes it too");
      }
    }
    synchronizer.completeSchema(objects);
    remaining.addAll(listRemainingWork(synchronizer));
    Map<Kind, Long> counts =
        synchronizer.translation().objects().stream()
            .filter(synchronizer.editor()::isPresent)
            .collect(
                groupingBy(
                    planned -> planned.object().kind(), TreeMap::new, Collectors.counting()));
    String summary =
        counts.entrySet().stream()
            .map(count -> count.getKey().describeObject("") + " " + count.getValue())
            .collect(joining(", "));
    return CutoverReport.of(
        counts.isEmpty() ? List.of() : List.of("definitions: " + summary),
        remaining.stream().distinct().toList());
  }

  List<String> listRemainingWork(SchemaSynchronizer synchronizer) {
    return Stream.of(
            synchronizer.listFailures(),
            OmissionSummary.mergeOmissions(synchronizer.translation().omissions()),
            source.readCatalog(DefinitionReader::listProgramObjects))
        .flatMap(List::stream)
        .toList();
  }

  /** Returns another job for each target table that one writes. */
  private Map<String, String> listOtherWriters() {
    try (JdbcSession session = target.openSession()) {
      StateTables stateTables = new StateTables(session, job.name());
      Set<String> otherJobs =
          stateTables.listJobs().stream()
              .map(JobState::name)
              .filter(name -> !name.equals(job.name()))
              .collect(toSet());
      return stateTables.loadRegistrations().values().stream()
          .filter(table -> otherJobs.contains(table.job()))
          .collect(
              toMap(
                  table -> RegistrationName.parseName(table.name()).table(),
                  TableRegistration::job,
                  (first, second) -> first));
    }
  }
}
