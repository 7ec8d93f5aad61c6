package dev.spoor.sink.migration;

import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import java.util.Optional;

/**
 * A source table and its target table.
 *
 * @param mapping as the job declares it, with the columns that the target generates
 * @param managed whether spoor created the target table, and so may alter it
 */
public record MigratedTable(TableMapping mapping, Table target, boolean managed) {
  /** Whether the target table holds the rows of a source table, and not documents or a history. */
  boolean isMirror() {
    Table source = mapping.table();
    return mapping.nestedDefinition().isEmpty()
        && !source.hasFlag(Table.Flag.APPEND_ONLY)
        && !source.hasFlag(Table.Flag.VIEW);
  }

  /** Whether SQL that names the source's table and columns means the same in the target. */
  boolean keepsNames() {
    return target.name().equals(mapping.getTableName())
        && Column.listNames(mapping.columns()).equals(mapping.targetColumnNames());
  }

  boolean retainsRows() {
    return !(mapping.deletePolicy() instanceof DeletePolicy.Apply);
  }

  boolean hasDeclaredType(String sourceColumn) {
    return mapping.targetTypes().containsKey(getSourceColumn(sourceColumn).name());
  }

  Column getSourceColumn(String name) {
    return mapping
        .table()
        .findColumn(name)
        .orElseThrow(() -> new UntranslatableException("the job does not read " + name));
  }

  /** Returns the target's column that holds the unchanged values of {@code sourceColumn}. */
  Optional<Column> findTargetColumn(String sourceColumn) {
    int index =
        mapping
            .table()
            .findColumn(sourceColumn)
            .map(c -> Column.listNames(mapping.columns()).indexOf(c.name()))
            .orElse(-1);
    return index < 0 || mapping.columns().get(index).isComputed()
        ? Optional.empty()
        : target.findColumn(mapping.targetColumnNames().get(index));
  }

  Column getTargetColumn(String sourceColumn) {
    return findTargetColumn(sourceColumn)
        .orElseThrow(
            () ->
                new UntranslatableException(
                    "the job excludes or computes " + mapping.getTableName() + "." + sourceColumn));
  }
}
