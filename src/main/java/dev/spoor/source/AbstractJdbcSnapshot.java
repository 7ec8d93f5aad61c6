package dev.spoor.source;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.IsolationBudget;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.LockWatcher;
import dev.spoor.jdbc.TableLocks;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.RangeReader;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.RowWriter;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueConversionException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads the tables of a source in one JDBC session, which it closes. */
public abstract class AbstractJdbcSnapshot implements SourceSnapshot {
  protected final JdbcSession session;
  protected final SourcePlan sourcePlan;
  protected final RowReader rowReader;
  protected final TableLocks locks;
  private final LockWatcher lockWatcher;
  private final IdentityHashMap<TableMapping, IsolationBudget> budgets = new IdentityHashMap<>();

  protected AbstractJdbcSnapshot(JdbcSession session, SourcePlan sourcePlan) {
    this.session = session;
    this.sourcePlan = sourcePlan;
    this.locks = new TableLocks(session);
    this.lockWatcher = new LockWatcher(session, this::checkNoLockWaiter);
    this.rowReader = session.getDialect().getRowReader();
  }

  @Override
  public boolean matchesPlan() {
    return matchesSchema(session, sourcePlan.schema());
  }

  /** Whether the tables and views that {@code session} sees are those of {@code schema}. */
  public static boolean matchesSchema(JdbcSession session, SchemaSnapshot schema) {
    CatalogReader catalogReader = session.getDialect().getCatalogReader();
    return catalogReader
            .readSchemaVersion(session, schema.otherSchemas())
            .equals(schema.schemaVersion())
        && session.getDialect().getQueryInspector().matchesViews(session, schema);
  }

  @Override
  public void scanRows(TableMapping table, Consumer<Row> consumer) {
    lockWatcher.startWatching();
    scanTable(table, () -> rowReader.scanRows(session, createReadSpec(table), consumer));
  }

  @Override
  public void scanRange(TableMapping table, ScanRange range, Consumer<Row> consumer) {
    scanTable(
        table, () -> new RangeReader(session).scanRange(createReadSpec(table), range, consumer));
  }

  @Override
  public List<ScanRange> splitRange(TableMapping table, ScanRange range, long rowCount) {
    List<ScanRange> parts = new ArrayList<>();
    scanTable(
        table,
        () -> parts.addAll(new RangeReader(session).splitRange(table.table(), range, rowCount)));
    return parts;
  }

  @Override
  public boolean supportsPhysicalRanges(TableMapping table) {
    return new RangeReader(session).countPages(table.table()).isPresent();
  }

  @Override
  public void releaseLocks() {
    if (lockWatcher.findConflict().isEmpty()) {
      locks.releaseLocks();
    }
  }

  @Override
  public List<Key> readKeyRange(TableMapping table, @Nullable Key after, int limit) {
    return rowReader.readKeyRange(session, ReadSpec.of(table), after, limit);
  }

  @Override
  public void lookUpRows(TableMapping table, List<Key> keys, Consumer<Row> consumer) {
    readTable(table, () -> rowReader.lookUpRows(session, createReadSpec(table), keys, consumer));
  }

  @Override
  public void matchRows(TableMapping table, List<Key> keys, BiConsumer<Key, Row> consumer) {
    readTable(table, () -> rowReader.matchRows(session, ReadSpec.of(table), keys, consumer));
  }

  @Override
  public Optional<Key> toSourceKey(TableMapping table, Key key) {
    List<Column> columns = table.table().listKeyColumns();
    if (!key.isComplete() || key.values().length != columns.size()) {
      return Optional.empty();
    }
    RowWriter writer = session.getDialect().getRowWriter();
    Object[] values = new Object[columns.size()];
    try {
      for (int i = 0; i < values.length; i++) {
        ColumnType type = columns.get(i).type();
        values[i] =
            writer.convertValue(requireNonNull(key.get(i)), ColumnType.of(type.category()), type);
      }
      return Optional.of(new Key(values));
    } catch (ValueConversionException e) {
      return Optional.empty();
    }
  }

  @Override
  public boolean hasUncapturedTruncate() {
    return session.getDialect().getTriggerSupport().hasUncapturedTruncate();
  }

  @Override
  public Set<TableName> findMissingRows(Map<Table, Key> rows) {
    return session.getDialect().getTriggerSupport().findMissingRows(session, rows);
  }

  @Override
  public boolean blocksWriters() {
    return session.getDialect().readsBlockWriters(session);
  }

  @Override
  public void close() {
    lockWatcher.close();
    session.close();
  }

  @Override
  public void setIsolationBudget(TableMapping table, IsolationBudget budget) {
    budgets.put(table, budget);
  }

  @Override
  public void checkNoLockWaiter() {
    locks.checkNoWaiter(
        sourcePlan.mappings().stream()
            .filter(table -> !sourcePlan.tableErrors().hasFailed(table.getTableName()))
            .map(TableMapping::table)
            .toList());
  }

  private ReadSpec createReadSpec(TableMapping table) {
    IsolationBudget budget = budgets.get(table);
    return budget == null ? ReadSpec.of(table) : ReadSpec.of(table).withBudget(budget);
  }

  private void readTable(TableMapping table, Runnable query) {
    runLocked(table, locks::lockTable, query);
  }

  private void scanTable(TableMapping table, Runnable query) {
    runLocked(table, locks::lockOnlyTable, query);
  }

  private void runLocked(TableMapping table, Consumer<Table> lock, Runnable query) {
    DataStoreException.runForTable(
        table.getTableName().toString(),
        () -> {
          try {
            lock.accept(table.table());
            query.run();
          } catch (DataStoreException e) {
            throw lockWatcher.findConflict().orElse(e);
          }
        });
  }
}
