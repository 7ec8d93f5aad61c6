package dev.spoor.source.document;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.Aggregate;
import dev.spoor.config.DocumentNode;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Column;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Row;
import dev.spoor.source.SourceSnapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Streams the rows of an aggregate nest into one {@link Accumulator} for each join value. */
record AggregateReader(SourceSnapshot snapshot, DocumentNode node, Aggregate function) {
  /** Returns the field's JSON, null or an {@link InvalidValue} for each of {@code parentRows}. */
  List<@Nullable Object> readFields(DocumentNode parent, List<@Nullable Object[]> parentRows) {
    List<@Nullable Object> fields = new ArrayList<>();
    Column column = function.createResultColumn(node.getContent().outputColumns());
    for (Accumulator accumulator : aggregateRows(node, parent, parentRows)) {
      Object result = accumulator.getResult();
      fields.add(
          result == null
              ? null
              : DocumentAssembler.serializeOrInvalid(
                  () -> JsonRowSerializer.serialize(result, column)));
    }
    return fields;
  }

  /** Returns an accumulator over the rows of {@code child} for each of {@code parentRows}. */
  private List<Accumulator> aggregateRows(
      DocumentNode child, DocumentNode parent, List<@Nullable Object[]> parentRows) {
    int[] columnIndexes = parent.findColumnIndexes(child.parentColumns());
    JoinLookup lookup = JoinLookup.forChild(snapshot, child, parent);
    Map<Object, Accumulator> accumulatorsByValue = new LinkedHashMap<>();
    List<Accumulator> accumulators = new ArrayList<>();
    for (@Nullable Object[] row : parentRows) {
      Object value = lookup.toJoinKey(row, columnIndexes);
      Accumulator accumulator =
          value == null
              ? new Accumulator(function)
              : accumulatorsByValue.computeIfAbsent(value, unused -> new Accumulator(function));
      JoinLookup.findInvalidValue(row, columnIndexes).ifPresent(accumulator::setInvalid);
      accumulators.add(accumulator);
    }
    if (child.nodeType() == DocumentNode.NodeType.LINK) {
      aggregateLinkedRows(lookup, accumulatorsByValue);
    } else {
      boolean countsRows = child.outputColumns().isEmpty();
      lookup.joinRows(
          accumulatorsByValue,
          (accumulator, row) -> accumulator.addValue(countsRows ? true : row[0]));
    }
    return accumulators;
  }

  /** A connection streams one result at a time, so link rows are buffered, with a group index. */
  private void aggregateLinkedRows(
      JoinLookup lookup, Map<Object, Accumulator> accumulatorsByValue) {
    List<Accumulator> accumulators = List.copyOf(accumulatorsByValue.values());
    Map<Object, Long> indexesByValue = new LinkedHashMap<>();
    accumulatorsByValue
        .keySet()
        .forEach(value -> indexesByValue.put(value, (long) indexesByValue.size()));
    int columnCount = node.mapping().columns().size();
    try (SpillableRowBuffer links = new SpillableRowBuffer()) {
      lookup.joinRows(
          indexesByValue,
          (index, row) -> {
            @Nullable Object[] values = Arrays.copyOf(row, columnCount + 1);
            values[columnCount] = index;
            links.accept(Row.of(values));
          });
      links.forEachBatch(
          batch -> {
            List<Accumulator> linked =
                aggregateRows(node.getContent(), node, batch.stream().map(Row::values).toList());
            for (int i = 0; i < batch.size(); i++) {
              Long index = (Long) requireNonNull(batch.get(i).get(columnCount));
              accumulators.get(index.intValue()).addAll(linked.get(i));
            }
          });
    }
  }
}
