package dev.spoor.source.queue;

import static java.util.stream.Collectors.collectingAndThen;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Detects a table that was dropped and created again, as the restore of a dump does. A migration
 * keeps the table's id or at least one of its triggers; a restore keeps neither.
 */
final class TableIdentities {
  /** Keeps a formatted identity within the size of {@code spoor_queues.mark}. */
  private static final int MAX_TRIGGER_IDS = 5;

  /**
   * What identified a table at the job's last pull.
   *
   * @param registryId the id of {@code spoor_queues}
   * @param definitionHash of the triggers that the job required
   * @param maxColumnCount the most columns that the table has had
   */
  private record Identity(
      String tableId,
      String registryId,
      String definitionHash,
      int maxColumnCount,
      List<String> triggerIds) {
    static Identity parse(String text) {
      List<String> fields = List.of(text.split(" ", -1));
      return new Identity(
          fields.get(0),
          fields.get(1),
          fields.get(2),
          Integer.parseInt(fields.get(3)),
          fields.subList(4, fields.size()));
    }

    String format() {
      return Stream.concat(
              Stream.of(tableId, registryId, definitionHash, String.valueOf(maxColumnCount)),
              triggerIds.stream())
          .collect(joining(" "));
    }
  }

  /** The triggers of one table. Each plan keeps this, so it omits their SQL. */
  private record TriggerHashes(String definitionHash, List<String> triggerIds) {
    static final TriggerHashes NONE = of(List.of());

    static TriggerHashes of(List<TriggerDefinition> triggers) {
      return new TriggerHashes(
          hashDefinitions(triggers),
          triggers.stream().map(TableIdentities::identifyTrigger).toList());
    }
  }

  private final TriggerSupport triggerSupport;
  private final SchemaSnapshot schema;
  private final String queue;
  private final Map<String, String> storedRecords;

  /** The hash of the triggers that each table requires. */
  private final Map<TableName, String> required;

  private final Map<TableName, TriggerHashes> installed;
  private final Set<String> installedIds;
  private final Predicate<TableName> isFailed;

  /**
   * Holds the identities at the time of one plan.
   *
   * @param storedRecords the result of {@link QueueRegistry#readTableRecords}
   * @param installed the installed triggers of {@code queue}
   * @param isFailed a failed table keeps its record, since a lost grant may hide its columns and
   *     triggers
   */
  TableIdentities(
      TriggerSupport triggerSupport,
      SchemaSnapshot schema,
      String queue,
      Map<String, String> storedRecords,
      List<TriggerDefinition> required,
      List<TriggerDefinition> installed,
      Predicate<TableName> isFailed) {
    this(
        triggerSupport,
        schema,
        queue,
        storedRecords,
        groupTriggers(required, TableIdentities::hashDefinitions),
        installed,
        isFailed);
  }

  private TableIdentities(
      TriggerSupport triggerSupport,
      SchemaSnapshot schema,
      String queue,
      Map<String, String> storedRecords,
      Map<TableName, String> required,
      List<TriggerDefinition> installed,
      Predicate<TableName> isFailed) {
    this.isFailed = isFailed;
    this.triggerSupport = triggerSupport;
    this.schema = schema;
    this.queue = queue;
    this.storedRecords = storedRecords;
    this.required = required;
    this.installed = groupTriggers(installed, TriggerHashes::of);
    this.installedIds =
        this.installed.values().stream()
            .flatMap(hashes -> hashes.triggerIds().stream())
            .collect(toSet());
  }

  private static <T> Map<TableName, T> groupTriggers(
      List<TriggerDefinition> triggers, Function<List<TriggerDefinition>, T> summarize) {
    return triggers.stream()
        .collect(groupingBy(TriggerDefinition::table, collectingAndThen(toList(), summarize)));
  }

  /**
   * Lists the tables that may hold older rows than their copies.
   *
   * @param manualInstall whether a DBA replaces the triggers, so that spoor cannot record it
   */
  List<TableName> listRecreatedTables(boolean manualInstall) {
    return schema.tables().values().stream()
        .filter(table -> required.containsKey(table.name()) && isRecreated(table, manualInstall))
        .map(Table::name)
        .filter(isFailed.negate())
        .toList();
  }

  private boolean isRecreated(Table table, boolean manualInstall) {
    String text = storedRecords.get(computeKey(table.name()));
    if (text == null) {
      return false;
    }
    Identity previous = Identity.parse(text);
    Identity current = computeIdentity(table);
    TriggerHashes triggers = installed.getOrDefault(table.name(), TriggerHashes.NONE);
    // The whole database was copied, so the acknowledged offset shows whether it is current.
    boolean moved =
        !triggers.triggerIds().isEmpty() && !current.registryId().equals(previous.registryId());
    boolean scriptApplied =
        manualInstall
            && !current.definitionHash().equals(previous.definitionHash())
            && current.definitionHash().equals(triggers.definitionHash());
    // No dump has more columns than the table ever had: a migration swapped in a new table.
    boolean columnsAdded = current.maxColumnCount() > previous.maxColumnCount();
    return !(current.tableId().equals(previous.tableId())
        || hasInstalledTrigger(previous)
        || moved
        || scriptApplied
        || columnsAdded);
  }

  /** Stores the identities that differ from the stored ones. Runs no statement if none does. */
  void saveChanges(ConnectionPool pool) {
    Map<String, String> changed = new HashMap<>();
    Set<String> obsolete = new HashSet<>();
    Map<String, String> dropped = new HashMap<>(storedRecords);
    for (Table table : schema.tables().values()) {
      String key = computeKey(table.name());
      String previous = dropped.remove(key);
      if (isFailed.test(table.name())) {
        continue;
      }
      if (required.containsKey(table.name())) {
        String current = computeIdentity(table).format();
        if (!current.equals(previous)) {
          changed.put(key, current);
        }
      } else if (previous != null) {
        obsolete.add(key);
      }
    }
    // A dropped table keeps its record, since a restore creates it again. A renamed one does not.
    dropped.forEach(
        (key, text) -> {
          if (hasInstalledTrigger(Identity.parse(text))) {
            obsolete.add(key);
          }
        });
    if (!changed.isEmpty() || !obsolete.isEmpty()) {
      try (JdbcSession session =
          pool.beginTransaction(Dialect.TransactionMode.CLEANUP, List.of())) {
        obsolete.forEach(key -> QueueRegistry.deleteTableRecord(session, queue, key));
        QueueRegistry.saveTableRecords(session, queue, changed);
        session.commit();
      }
    }
  }

  /** Returns the identities of the same tables with the triggers that are installed now. */
  TableIdentities reloadTriggers(JdbcSession session) {
    return new TableIdentities(
        triggerSupport,
        schema,
        queue,
        QueueRegistry.readTableRecords(session, queue),
        required,
        triggerSupport.listInstalledTriggers(session, schema).stream()
            .filter(trigger -> trigger.belongsTo(queue))
            .toList(),
        isFailed);
  }

  private boolean hasInstalledTrigger(Identity identity) {
    return identity.triggerIds().stream().anyMatch(installedIds::contains);
  }

  private Identity computeIdentity(Table table) {
    String previous = storedRecords.get(computeKey(table.name()));
    return new Identity(
        hashText(triggerSupport.identifyTable(table)),
        hashText(
            schema
                .findTable(TableName.of(QueueRegistry.TABLE))
                .map(triggerSupport::identifyTable)
                .orElse("")),
        required.getOrDefault(table.name(), TriggerHashes.NONE.definitionHash()),
        Math.max(
            table.columns().size(),
            previous == null ? 0 : Identity.parse(previous).maxColumnCount()),
        installed.getOrDefault(table.name(), TriggerHashes.NONE).triggerIds().stream()
            .limit(MAX_TRIGGER_IDS)
            .toList());
  }

  private static String computeKey(TableName table) {
    return RowCodec.hashText(table.schema() + "\0" + table.table());
  }

  private static String identifyTrigger(TriggerDefinition trigger) {
    return hashText(trigger.name() + " " + trigger.schemaVersion());
  }

  private static String hashDefinitions(List<TriggerDefinition> triggers) {
    return hashText(
        triggers.stream().map(TriggerDefinition::definition).sorted().collect(joining("\n")));
  }

  private static String hashText(String text) {
    return RowCodec.hashText(text).substring(0, 10);
  }
}
