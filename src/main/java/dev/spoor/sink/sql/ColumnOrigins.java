package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Column;
import dev.spoor.model.TableMapping;
import dev.spoor.state.sql.StoredSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Compares a stored schema with a table mapping, to find the renamed and the excluded columns. */
final class ColumnOrigins {
  private final Map<String, String> storedTypes;
  private final TableMapping mapping;
  private final List<String> sourceColumns;
  private final List<String> readColumns;
  private final Map<String, String> origins = new TreeMap<>();
  private final Map<String, String> renames = new LinkedHashMap<>();

  /** {@code hadType} tests whether a target column was created for the type of a source column. */
  ColumnOrigins(
      StoredSchema storedSchema,
      TableMapping mapping,
      boolean hasSteps,
      BiPredicate<String, Column> hadType) {
    this.storedTypes = storedSchema.columns();
    this.mapping = mapping;
    this.sourceColumns = Column.listNames(mapping.table().columns());
    this.readColumns = Column.listNames(mapping.columns());
    if (storedSchema.provenance().isRecorded()) {
      origins.putAll(storedSchema.provenance().origins());
    } else {
      inferOrigins(hasSteps, hadType);
    }
    for (String column : storedTypes.keySet()) {
      int index = readColumns.indexOf(origins.getOrDefault(column, ""));
      if (index >= 0 && !mapping.targetColumnNames().get(index).equals(column)) {
        renames.put(column, mapping.targetColumnNames().get(index));
      }
    }
    followSourceRenames(storedSchema.provenance().sourceColumns(), hadType);
  }

  /** Returns the source column whose values each target column holds before the edit. */
  Map<String, String> getOrigins() {
    return origins;
  }

  /** Returns the new name of each target column that {@code rename} changes, by its old name. */
  Map<String, String> getRenames() {
    return renames;
  }

  /** Whether the source has this column and the job does not read it. */
  boolean isExcluded(String sourceColumn) {

    Optional<Column> column = mapping.table().findColumn(sourceColumn);
    return column.isPresent() && !readColumns.contains(column.get().name());
  }

  /** Returns the stored types under the new column names, without the excluded columns. */
  Map<String, String> getRenamedColumns() {
    Map<String, String> columns = new LinkedHashMap<>();
    storedTypes.forEach(
        (column, type) -> {
          if (renames.containsKey(column)) {
            columns.put(renames.get(column), type);
          } else if (!isExcluded(origins.getOrDefault(column, ""))) {
            columns.putIfAbsent(column, type);
          }
        });
    return columns;
  }

  /** A new source column with the index and type of a removed column counts as renamed. */
  private void followSourceRenames(List<String> previous, BiPredicate<String, Column> hadType) {
    alignGaps(previous, name -> name, sourceColumns::contains, previous::contains)
        .forEach(
            (oldName, newName) -> {
              Column column = mapping.table().getColumn(newName);
              if (origins.entrySet().stream()
                  .anyMatch(
                      e -> e.getValue().equals(oldName) && hadType.test(e.getKey(), column))) {
                origins.replaceAll((unused, origin) -> origin.equals(oldName) ? newName : origin);
              }
            });
  }

  /** A schema without provenance lists only the target names, in the source's column order. */
  private void inferOrigins(boolean hasSteps, BiPredicate<String, Column> hadType) {
    List<String> stored = List.copyOf(storedTypes.keySet());
    List<String> names = mapping.targetColumnNames();
    boolean permuted =
        Set.copyOf(stored).equals(Set.copyOf(names))
            && IntStream.range(0, stored.size())
                .allMatch(i -> hadType.test(stored.get(i), mapping.columns().get(i)));
    boolean renamesUnchanged =
        stored.stream()
                .filter(names::contains)
                .toList()
                .equals(names.stream().filter(stored::contains).toList())
            && stored.stream().allMatch(c -> names.contains(c) || !readColumns.contains(c));
    for (int i = 0; i < stored.size(); i++) {
      String column = stored.get(i);
      if (permuted) {
        origins.put(column, readColumns.get(i));
      } else if (names.contains(column) && (renamesUnchanged || !sourceColumns.contains(column))) {
        origins.put(column, readColumns.get(names.indexOf(column)));
      } else if (sourceColumns.contains(column)) {
        origins.put(column, column);
      }
    }
    if (hasSteps) {
      // An unmatched column may be one that the steps add.
      return;
    }
    Map<String, String> aligned =
        alignGaps(
            stored,
            c -> requireNonNull(origins.get(c)),
            origins::containsKey,
            origins::containsValue);
    aligned
        .entrySet()
        .removeIf(e -> !hadType.test(e.getKey(), mapping.table().getColumn(e.getValue())));
    origins.putAll(aligned);
  }

  /**
   * Pairs the unmatched {@code names} with unmatched source columns, where equally many of both
   * follow the same matched column.
   */
  private Map<String, String> alignGaps(
      List<String> names,
      UnaryOperator<String> toSourceColumn,
      Predicate<String> isNameMatched,
      Predicate<String> isSourceColumnMatched) {
    Map<String, List<String>> sourceGaps = findGaps(sourceColumns, c -> c, isSourceColumnMatched);
    Map<String, String> pairs = new LinkedHashMap<>();
    findGaps(names, toSourceColumn, isNameMatched)
        .forEach(
            (predecessor, gap) -> {
              List<String> candidates = sourceGaps.getOrDefault(predecessor, List.of());
              for (int i = 0; gap.size() == candidates.size() && i < gap.size(); i++) {
                pairs.put(gap.get(i), candidates.get(i));
              }
            });
    return pairs;
  }

  private static Map<String, List<String>> findGaps(
      List<String> names, UnaryOperator<String> toSourceColumn, Predicate<String> isMatched) {
    Map<String, List<String>> gaps = new HashMap<>();
    String predecessor = "";
    for (String name : names) {
      if (isMatched.test(name)) {
        predecessor = toSourceColumn.apply(name);
      } else {
        gaps.computeIfAbsent(predecessor, unused -> new ArrayList<>()).add(name);
      }
    }
    return gaps;
  }
}
