package dev.spoor.sink.migration;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.sink.CutoverStore.FallBackTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Decides whether a job can be reversed, and what the old database could not hold. */
final class FallBackRules {
  private FallBackRules() {}

  /** Lists the settings under which the opposite job would destroy or falsify the source's rows. */
  static List<String> listProblems(
      JobConfig job, ConnectionPool source, List<MigratedTable> tables) {
    List<String> problems = new ArrayList<>();
    if (source.getDialect().getCommitReader().isPresent()) {
      problems.add("the source is Dolt, which spoor only reads");
    } else if (!job.steps().isEmpty()
        || !job.targetOptions().discriminator().isEmpty()
        || job.capture().history()) {
      problems.add("spoor cannot reverse `steps`, `discriminator` or `history`");
    } else if (tables.stream().noneMatch(MigratedTable::isMirror)) {
      problems.add("the job has no table that is a copy of a source table");
    }
    for (MigratedTable table : tables.stream().filter(MigratedTable::isMirror).toList()) {
      TableMapping mapping = table.mapping();
      if (!mapping.where().isEmpty()) {
        problems.add(
            mapping.getTableName()
                + " has `where`, so the opposite job would delete its other rows");
      } else if (table.retainsRows()) {
        problems.add(
            mapping.getTableName()
                + " has `deletes`, so the opposite job would restore its deleted rows");
      }
      for (Column column : mapping.table().columns()) {
        boolean isRead = Column.listNames(mapping.columns()).contains(column.name());
        if (!isRead
            && column.hasFlag(Column.Flag.NOT_NULL)
            && Collections.disjoint(
                column.flags(),
                Set.of(Column.Flag.DEFAULTED, Column.Flag.GENERATED, Column.Flag.ROWID))) {
          problems.add(
              mapping.getTableName()
                  + "."
                  + column.name()
                  + " is required, and the target lacks it");
        }
      }
    }
    return problems;
  }

  /**
   * Lists the computed columns that replace a stored one. {@code schema} is the source's catalog.
   */
  static List<String> listReplacedColumns(SchemaSnapshot schema, List<MigratedTable> tables) {
    List<String> problems = new ArrayList<>();
    for (MigratedTable table : tables) {
      TableName name = table.mapping().getTableName();
      table.mapping().columns().stream()
          .filter(
              column ->
                  column.isComputed()
                      && schema
                          .findTable(name)
                          .flatMap(stored -> stored.findColumn(column.name()))
                          .isPresent())
          .forEach(
              column ->
                  problems.add(
                      name
                          + "."
                          + column.name()
                          + " has `compute`, so the opposite job would overwrite the original values"));
    }
    return problems;
  }

  static FallBackTable toFallBackTable(MigratedTable table) {
    TableMapping mapping = table.mapping();
    Map<String, String> oldNames = new TreeMap<>();
    for (Column column : mapping.columns()) {
      table
          .findTargetColumn(column.name())
          .filter(target -> !target.name().equals(column.name()))
          .ifPresent(target -> oldNames.put(target.name(), column.name()));
    }
    return new FallBackTable(
        table.target().name().toString(),
        mapping.getTableName().schema(),
        mapping.getTableName().table(),
        oldNames);
  }

  /**
   * Names the columns of the new database that can hold a value which the old column cannot.
   *
   * @param reversed whether the source of {@code tables} is the new database
   */
  static List<String> listNarrowerColumns(
      List<MigratedTable> tables,
      boolean reversed,
      ConnectionPool newDatabase,
      ConnectionPool oldDatabase) {
    boolean newEnforcesTypes = newDatabase.getDialect().getDefinitionReader().enforcesTypes();
    boolean oldEnforcesTypes = oldDatabase.getDialect().getDefinitionReader().enforcesTypes();
    List<String> lines = new ArrayList<>();
    for (MigratedTable table : tables) {
      StringJoiner columns = new StringJoiner(", ");
      for (Column source : table.mapping().columns()) {
        Column target = table.findTargetColumn(source.name()).orElse(source);
        ColumnType newType = (reversed ? source : target).type();
        Column old = reversed ? target : source;
        // An engine that enforces no types stores a decimal as a floating-point number.
        boolean holdsAll =
            oldEnforcesTypes
                ? holdsAllValues(old.type(), newType, newEnforcesTypes)
                : !newEnforcesTypes
                    || old.getCategory() != TypeCategory.DECIMAL
                    || (newType.size() > 0 && newType.size() <= 15);
        if (!holdsAll && !old.hasFlag(Column.Flag.GENERATED)) {
          columns.add(
              "%s (%s into %s)".formatted(old.name(), newType.declared(), old.type().declared()));
        }
      }
      if (columns.length() > 0) {
        lines.add(
            (reversed ? table.target().name() : table.mapping().getTableName()) + ": " + columns);
      }
    }
    return lines;
  }

  private static boolean holdsAllValues(
      ColumnType oldType, ColumnType newType, boolean newEnforcesTypes) {
    if (oldType.category().isTemporal() && newType.category().isTemporal()) {
      return oldType.scale() >= newType.scale();
    } else if (oldType.category() == TypeCategory.DECIMAL && !newEnforcesTypes) {
      return oldType.size() == 0;
    }
    return oldType.equals(newType)
        || (newType.category() == TypeCategory.BOOLEAN && oldType.category().isNumber())
        || newType.fitsIn(oldType);
  }
}
