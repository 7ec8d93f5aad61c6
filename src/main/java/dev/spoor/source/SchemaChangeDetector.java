package dev.spoor.source;

import dev.spoor.config.JobConfig;
import dev.spoor.config.TableSelector;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds out what became of the tables that a job replicated and its source no longer lists. Absence
 * proves nothing: a table is also absent after a lost grant, a job edit, or during a rebuild.
 */
public record SchemaChangeDetector(JobContext context, JobConfig job, SchemaSnapshot schema) {
  /** Lets a script that drops a table and creates it again get to its next statement. */
  private static final Duration RECREATION_DELAY = Duration.ofMillis(500);

  private static final int MAX_DELAY_COUNT = 30;

  /** What migration tools add to a table's name for its other copy during a rebuild. */
  private static final Pattern REBUILD_AFFIX =
      Pattern.compile(
          "(?<![a-z])(new|old|tmp|temp|temporary|backup|bak|copy|gho|del|rebuild)(?![a-z])");

  /**
   * Queries the source only if the job has {@code schemaChanges: mirror}.
   *
   * @param followedTables the source tables that the job has replicated until now
   * @param queue returns the name of the job's queue, or null if it has none
   * @param loggedRenames returns the tables that the log shows to have been renamed, by former name
   */
  public SourceSchemaChanges detectChanges(
      Collection<String> followedTables,
      Supplier<@Nullable String> queue,
      Supplier<Map<String, TableName>> loggedRenames) {
    if (!job.targetOptions().mirrorsSchemaChanges()) {
      return SourceSchemaChanges.NONE;
    }
    Set<String> absent = new HashSet<>(followedTables);
    schema.tables().keySet().forEach(name -> absent.remove(name.toString()));
    absent.removeIf(this::isBeingRebuilt);
    String queueName = absent.isEmpty() ? null : queue.get();
    if (!absent.isEmpty() && !awaitStableSchema()) {
      absent.clear();
    }
    try (JdbcSession session = beginRead()) {
      absent.removeIf(
          table ->
              !TableName.listPossibleNames(table).stream()
                  .allMatch(name -> isMissing(session, name)));
      Map<String, TableName> renamed =
          new HashMap<>(absent.isEmpty() ? Map.of() : loggedRenames.get());
      renamed.keySet().retainAll(absent);
      renamed.values().removeIf(TableSelector::isInternalTable);
      if (queueName != null) {
        renamed.putAll(findRenames(session, absent, queueName));
      }
      absent.removeAll(renamed.keySet());
      return new SourceSchemaChanges(
          absent,
          renamed,
          session.getDialect().getCatalogReader().countStableColumns(session, schema),
          this::listsAllColumns);
    }
  }

  /**
   * Waits for the end of a migration or a restore. Returns false if DDL continues past the limit.
   */
  private boolean awaitStableSchema() {
    String version = readSchemaVersion();
    for (int attempt = 0; attempt < MAX_DELAY_COUNT; attempt++) {
      context.getClock().sleep(RECREATION_DELAY);
      String previousVersion = version;
      version = readSchemaVersion();
      if (version.equals(previousVersion)) {
        return true;
      }
    }
    return false;
  }

  private String readSchemaVersion() {
    try (JdbcSession session = beginRead()) {
      return session.getDialect().getCatalogReader().readSchemaVersion(session, job.listSchemas());
    }
  }

  /** A grant on some columns can hide the others from the catalog, but it denies {@code *}. */
  private boolean listsAllColumns(TableName table) {
    try (JdbcSession session = beginRead()) {
      return trySelect(session, "*", table).isEmpty();
    }
  }

  private JdbcSession beginRead() {
    return ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE)
        .beginTransaction(Dialect.TransactionMode.READ, List.of());
  }

  private boolean isBeingRebuilt(String table) {
    String name = table.substring(table.indexOf('.') + 1).toLowerCase(Locale.ROOT);
    return schema.tables().keySet().stream()
        .map(other -> other.table().toLowerCase(Locale.ROOT))
        .anyMatch(
            other ->
                other.contains(name)
                    && REBUILD_AFFIX.matcher(other.replaceFirst(Pattern.quote(name), "_")).find());
  }

  /** A renamed table still has the triggers that were named after its former name. */
  private Map<String, TableName> findRenames(
      JdbcSession session, Set<String> tables, String queue) {
    Map<String, TableName> renamed = new HashMap<>();
    if (job.capture().readsServerLog()) {
      session
          .getDialect()
          .getLogSupport()
          .ifPresent(log -> renamed.putAll(log.findRenamedTables(session, schema, queue)));
      renamed.keySet().retainAll(tables);
    }
    List<TriggerDefinition> triggers =
        session.getDialect().getTriggerSupport().listInstalledTriggers(session, schema);
    for (String table : tables) {
      for (TableName name : TableName.listPossibleNames(table)) {
        String prefix = TriggerDefinition.buildName(queue, name, "");
        triggers.stream()
            .filter(
                trigger ->
                    trigger.name().startsWith(prefix)
                        && schema.findTable(trigger.table()).isPresent()
                        // Another job that writes to this source drops a table by renaming it.
                        && !TableSelector.isInternalTable(trigger.table()))
            .forEach(trigger -> renamed.put(table, trigger.table()));
      }
    }
    return renamed;
  }

  /** Unlike the catalog, a query tells a missing table from one that the account may not see. */
  private static boolean isMissing(JdbcSession session, TableName name) {
    return trySelect(session, "1", name)
        .filter(
            error ->
                error.getCause() instanceof SQLException cause
                    && session.getDialect().getCatalogReader().isMissingTableError(cause))
        .isPresent();
  }

  private static Optional<DataStoreException> trySelect(
      JdbcSession session, String columns, TableName table) {
    return session.runInSavepoint(
        category -> !category.isOutage(),
        () ->
            session.queryStrings(
                "select " + columns + " from " + session.quote(table) + " limit 0"));
  }
}
