package dev.spoor.model;

import dev.spoor.error.StalePlanException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A table as its engine's catalog describes it.
 *
 * @param key the primary key, else a unique key of required columns, else empty
 * @param uniqueKeys the other unique indexes
 * @param schemaVersion changes whenever the rows may have changed without a trigger firing
 * @param estimatedRowCount roughly how many rows it has
 * @param baseTables the tables whose changes make spoor compare this one, as those of a view do
 */
public record Table(
    TableName name,
    List<Column> columns,
    List<String> key,
    List<UniqueKey> uniqueKeys,
    List<ForeignKey> foreignKeys,
    Set<Flag> flags,
    String schemaVersion,
    long estimatedRowCount,
    List<TableName> baseTables) {

  public Table(
      TableName name,
      List<Column> columns,
      List<String> key,
      List<UniqueKey> uniqueKeys,
      List<ForeignKey> foreignKeys,
      Set<Flag> flags,
      String schemaVersion,
      long estimatedRowCount) {
    this(
        name,
        columns,
        key,
        uniqueKeys,
        foreignKeys,
        flags,
        schemaVersion,
        estimatedRowCount,
        List.of());
  }

  public enum Flag {
    PARTITIONED,
    /** Rows can arrive without firing its statement triggers. */
    NEEDS_ROW_TRIGGERS,
    /** Some changes leave no trace in triggers or catalog, so it is reconciled periodically. */
    INCOMPLETE_CAPTURE,
    /** A history table: rows are only ever appended in the target. */
    APPEND_ONLY,
    /** The target gets each logged change, which the source cannot supply a second time. */
    EVERY_CHANGE,
    /** It can have no triggers. */
    VIRTUAL,
    NO_TRANSACTIONS,
    /** A crash of the server can remove committed rows. */
    NOT_DURABLE,
    /** A trigger runs before each row that is inserted. */
    HAS_BEFORE_INSERT_TRIGGER,
    /** It has rewrite rules, so it allows no upsert. */
    HAS_RULES,
    /** Row-level security applies to spoor's role. */
    ROW_SECURITY,
    /** A view or a materialized view. */
    VIEW,
    /** The job declares the key, and no constraint keeps it unique and not null. */
    DECLARED_KEY,
    /** Replicated only if the job names it. */
    EXCLUDED_BY_DEFAULT
  }

  /**
   * A unique index.
   *
   * @param usableAsKey whether it covers all rows and just these columns, so that it can serve as a
   *     key
   */
  public record UniqueKey(List<String> columns, boolean usableAsKey) {}

  public static Table of(TableName name, List<Column> columns, List<String> key) {
    return new Table(name, columns, key, List.of(), List.of(), Set.of(), "", 0);
  }

  public boolean hasFlag(Flag flag) {
    return flags.contains(flag);
  }

  /** Finds a column by its exact name, else ignoring case. */
  public Optional<Column> findColumn(String column) {
    return columns.stream()
        .filter(c -> c.name().equals(column))
        .findFirst()
        .or(() -> columns.stream().filter(c -> c.name().equalsIgnoreCase(column)).findFirst());
  }

  public Column getColumn(String column) {
    return findColumn(column)
        .orElseThrow(
            () -> new StalePlanException.SchemaChanged(name + " lost its column " + column));
  }

  /** Returns the column {@code names} in the catalog's letter case. */
  public List<String> toCanonicalNames(List<String> names) {
    return names.stream().map(columnName -> getColumn(columnName).name()).toList();
  }

  public List<Column> listKeyColumns() {
    return key.stream().map(this::getColumn).toList();
  }

  public boolean hasInexactKey() {
    return listKeyColumns().stream().anyMatch(c -> c.hasFlag(Column.Flag.INEXACT_EQUALITY));
  }

  public Table withColumns(List<Column> newColumns) {
    return new Table(
        name,
        newColumns,
        key,
        uniqueKeys,
        foreignKeys,
        flags,
        schemaVersion,
        estimatedRowCount,
        baseTables);
  }

  /** Returns this table with {@code newKey} as its key. The former key becomes a unique key. */
  public Table withKey(List<String> newKey) {
    List<UniqueKey> otherKeys = new ArrayList<>(uniqueKeys);
    if (!key.isEmpty()) {
      otherKeys.add(new UniqueKey(key, true));
    }
    otherKeys.removeIf(u -> u.usableAsKey() && Set.copyOf(u.columns()).equals(Set.copyOf(newKey)));
    Set<Flag> newFlags = new HashSet<>(flags);
    newFlags.remove(Flag.DECLARED_KEY);
    return new Table(
        name,
        columns,
        newKey,
        otherKeys,
        foreignKeys,
        newFlags,
        schemaVersion,
        estimatedRowCount,
        baseTables);
  }

  /** Gives a table without a primary key its first unique key of required columns. */
  public Table withBestKey() {
    if (!key.isEmpty()) {
      return this;
    }
    for (UniqueKey candidate : uniqueKeys) {
      if (candidate.usableAsKey()
          && candidate.columns().stream()
              .allMatch(c -> getColumn(c).hasFlag(Column.Flag.NOT_NULL))) {
        return withKey(candidate.columns());
      }
    }
    return this;
  }
}
