package dev.spoor.sink.migration;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.spoor.config.JobConfig;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.ObjectNames;
import dev.spoor.jdbc.definition.PartitionSupport;
import dev.spoor.jdbc.definition.PartitionSupport.Layout;
import dev.spoor.jdbc.definition.PartitionSupport.Partition;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.SqlStateStore;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a table that spoor created the source's partitions before its load, and keeps them in step.
 * At cutover, that would copy every row again.
 */
record PartitionFollower(
    MigrationStore store,
    SourceCatalog source,
    PartitionSupport support,
    Supplier<ObjectEditor> editorFactory) {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionFollower.class);

  /** The target's column gets these after the load, which is impossible in a partition key. */
  private static final Set<Kind> LATE_KINDS =
      Set.of(Kind.TYPE, Kind.COLLATION, Kind.GENERATED_COLUMN);

  /**
   * Whether the source's or the target's table is partitioned, and the target's rows fit the
   * source's bounds.
   */
  static boolean mayFollow(JobConfig job, MigratedTable table) {
    return table.managed()
        && job.steps().isEmpty()
        && job.targetOptions().discriminator().isEmpty()
        && (table.mapping().table().hasFlag(Table.Flag.PARTITIONED)
            || table.target().hasFlag(Table.Flag.PARTITIONED));
  }

  /** Whether the copy of {@code table} can have the source's partition keys. */
  private boolean canPartition(MigratedTable table, Layout layout) {
    TableName name = table.mapping().getTableName();
    TableDefinition definition =
        requireNonNull(
            source
                .readCatalog((reader, session) -> reader.readDefinitions(session, List.of(name)))
                .get(name));
    String keys =
        layout.partitions().stream()
            .map(Partition::key)
            .collect(joining(" ", layout.key() + " ", ""));
    return !table.retainsRows()
        && Column.listNames(table.mapping().table().columns()).stream()
            .filter(
                column ->
                    Pattern.compile("(?<!\\w)" + Pattern.quote(column) + "(?!\\w)")
                        .matcher(keys)
                        .find())
            .allMatch(
                column ->
                    table
                            .findTargetColumn(column)
                            .filter(target -> target.name().equals(column))
                            .isPresent()
                        && !table.hasDeclaredType(column)
                        && LATE_KINDS.stream()
                            .allMatch(kind -> definition.findAttribute(kind, column).isEmpty()));
  }

  /** Whether the copy of {@code table} is partitioned, or will be once it is created. */
  boolean getsPartitions(MigratedTable table) {
    return table.target().hasFlag(Table.Flag.PARTITIONED)
        || (table.target().schemaVersion().isEmpty()
            && canPartition(table, readSourceLayout(table)));
  }

  private Layout readSourceLayout(MigratedTable table) {
    return source.readCatalog(
        (reader, session) -> support.readLayout(session, table.mapping().getTableName()));
  }

  /** Returns whether the target has changed. {@code state} is that of {@code table}. */
  boolean followPartitions(MigratedTable table, TableState state) {
    Layout sourceLayout = readSourceLayout(table);
    List<Partition> expected =
        sourceLayout.partitions().stream()
            .map(partition -> translatePartition(table, partition))
            .toList();
    Layout actual;
    try (JdbcSession session = store.pool().openSession()) {
      actual = support.readLayout(session, table.target().name());
    }
    boolean replacesTable = !actual.key().equals(sourceLayout.key());
    if (!actual.managed()
        || (!replacesTable && Set.copyOf(actual.partitions()).equals(Set.copyOf(expected)))) {
      return false;
    } else if (replacesTable && actual.partitions().isEmpty()) {
      // Only a plain table that is still to be loaded becomes partitioned.
      return actual.key().isEmpty()
          && state.equals(TableState.NEW)
          && store.loadEntries().stream()
              .noneMatch(entry -> entry.toTableName().equals(table.target().name()))
          && canPartition(table, sourceLayout)
          && tryChange(table, List.of(), Optional.of(sourceLayout.key()), expected)
              .map(error -> logFailure(table, error))
              .orElse(true);
    } else if (replacesTable) {
      // The source's table was replaced by one with another key, so the old bounds could reject its
      // rows.
      if (table.retainsRows()) {
        return false;
      }
      editorFactory.get().clearTables(List.of(table.target().name()));
      boolean partitioned = canPartition(table, sourceLayout);
      tryChange(
              table,
              actual.partitions(),
              Optional.of(partitioned ? sourceLayout.key() : ""),
              partitioned ? expected : List.of())
          .ifPresent(error -> logFailure(table, error));
      return true;
    }
    // A default partition may still hold rows that the source has moved to a new one.
    tryUpdate(table, actual.partitions(), expected, partition -> false)
        .flatMap(unused -> tryUpdate(table, actual.partitions(), expected, Partition::isDefault))
        .ifPresent(error -> logFailure(table, error));
    return true;
  }

  private Optional<DataStoreException> tryUpdate(
      MigratedTable table,
      List<Partition> actual,
      List<Partition> expected,
      Predicate<Partition> isReplaced) {
    Set<Partition> expectedSet = Set.copyOf(expected);
    Map<TableName, Partition> dropped = new LinkedHashMap<>();
    Set<Partition> kept = new HashSet<>();
    for (Partition partition : actual) {
      if (!table.retainsRows()
          && (!expectedSet.contains(partition)
              || isReplaced.test(partition)
              || dropped.containsKey(partition.parent()))) {
        dropped.put(partition.name(), partition);
      } else {
        kept.add(partition);
      }
    }
    return tryChange(
        table,
        List.copyOf(dropped.values()),
        Optional.empty(),
        expected.stream().filter(partition -> !kept.contains(partition)).toList());
  }

  /**
   * Drops and creates partitions in one transaction, and in between replaces the table if there is
   * a {@code newKey}.
   */
  private Optional<DataStoreException> tryChange(
      MigratedTable table,
      List<Partition> dropped,
      Optional<String> newKey,
      List<Partition> added) {
    if (!dropped.isEmpty()) {
      new SqlStateStore(store.job(), store.pool())
          .invalidateTables(Set.of(table.mapping().getTableName().toString()));
      editorFactory.get().dropForeignKeysTo(table.target().name());
    }
    List<String> statements = new ArrayList<>();
    try (JdbcSession session = store.pool().openSession()) {
      dropped.forEach(
          partition -> statements.add("drop table if exists " + session.quote(partition.name())));
      newKey.ifPresent(
          key -> statements.addAll(support.buildReplaceTable(session, table.target(), key)));
      added.forEach(
          partition -> statements.addAll(support.buildCreatePartition(session, partition)));
    }
    return ObjectEditor.tryDdl(() -> store.pool().executeDdl(List.of(statements)));
  }

  /**
   * A partition lands beside its table, and gets that table's name as a prefix if the job renames
   * it.
   */
  private Partition translatePartition(MigratedTable table, Partition partition) {
    TableName sourceName = table.mapping().getTableName();
    TableName targetName = table.target().name();
    String prefix = sourceName.table().equals(targetName.table()) ? "" : targetName.table() + "_";
    UnaryOperator<TableName> translateName =
        name ->
            name.equals(sourceName)
                ? targetName
                : new TableName(
                    targetName.schema(),
                    ObjectNames.shortenName(store.pool().getDialect(), prefix + name.table()));
    return new Partition(
        translateName.apply(partition.name()),
        translateName.apply(partition.parent()),
        partition.bound(),
        partition.key());
  }

  private boolean logFailure(MigratedTable table, DataStoreException error) {
    LOG.warn(
        "{}: {}",
        store.job().name(),
        ValueFormatter.toSingleLine(
            table.target().name() + " does not get the source's partitions: " + error.getReason()));
    return false;
  }
}
