package dev.spoor.source.document;

import dev.spoor.config.DocumentNode;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Row;
import dev.spoor.model.RowSizes;
import dev.spoor.model.ValueConversionException;
import dev.spoor.source.SourceSnapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Builds documents in bounded memory, with one query per node for each batch of root rows. */
final class DocumentAssembler {
  private static final long TARGET_BATCH_BYTES = 1 << 20;

  /** A batch that exceeds this is retried with fewer root rows. */
  private static final long MAX_BATCH_BYTES = Math.min(16 << 20, RowSizes.MAX_BYTES);

  private static final long MAX_DOCUMENT_BYTES = Math.min(48 << 20, 3L * RowSizes.MAX_BYTES);

  /** Limits the rows that are cached across batches because many documents may share them. */
  private static final long MAX_CACHE_BYTES = 4 << 20;

  private static final int ROW_OVERHEAD_BYTES = 48;

  /** A row of a nested field. {@code json} is a string or an {@link InvalidValue}. */
  @SuppressWarnings("ArrayRecordComponent")
  private record NestedRow(Object json, @Nullable Object[] row, @Nullable Object[] link) {}

  /** The rows that join one value. */
  private static final class JoinGroup {
    final List<NestedRow> rows = new ArrayList<>(1);
    @Nullable Object json;
  }

  private static final class MemoryLimitException extends RuntimeException {
    private static final long serialVersionUID = 1;

    MemoryLimitException() {
      super(null, null, false, false);
    }
  }

  private final SourceSnapshot snapshot;
  private final DocumentNode root;
  private final Function<@Nullable Object[], Row> rowFactory;
  private final JsonBuffer buffer = new JsonBuffer();
  private final IdentityHashMap<DocumentNode, Map<Object, JoinGroup>> groupCache =
      new IdentityHashMap<>();
  private long cacheBytes;
  private int batchSize = 250;
  private long usedBytes;
  private long limitBytes;

  DocumentAssembler(SourceSnapshot snapshot, DocumentType document) {
    this.snapshot = snapshot;
    this.root = document.root();
    this.rowFactory = document.createRowFactory();
  }

  static Object serializeOrInvalid(Supplier<String> json) {
    try {
      return json.get();
    } catch (ValueConversionException e) {
      return new InvalidValue(String.valueOf(e.getMessage()));
    }
  }

  /** Passes a document for each of {@code roots} to {@code consumer}, in order. */
  void assembleDocuments(List<Row> roots, Consumer<Row> consumer) {
    for (int start = 0; start < roots.size(); ) {
      List<@Nullable Object[]> batch =
          roots.subList(start, Math.min(roots.size(), start + batchSize)).stream()
              .map(Row::values)
              .toList();
      usedBytes = 1;
      limitBytes = batch.size() == 1 ? MAX_DOCUMENT_BYTES : MAX_BATCH_BYTES;
      List<@Nullable Object[]> documents;
      try {
        documents = assembleFields(root, batch);
      } catch (MemoryLimitException e) {
        if (batch.size() > 1) {
          batchSize = Math.max(1, batch.size() / 4);
          continue;
        }
        documents = Collections.singletonList(createOversizedDocument(batch.get(0)));
      }
      long fittingSize = Math.min(10_000, batch.size() * TARGET_BATCH_BYTES / usedBytes);
      batchSize = (int) Math.max(1, Math.min(4L * batchSize, fittingSize));
      start += batch.size();
      documents.forEach(document -> consumer.accept(rowFactory.apply(document)));
    }
  }

  private @Nullable Object[] createOversizedDocument(@Nullable Object[] row) {
    @Nullable Object[] fields = Arrays.copyOf(row, root.listFields().size());
    Arrays.fill(
        fields,
        root.outputColumns().size(),
        fields.length,
        new InvalidValue(
            "the document's rows take more than %s MB to assemble. The limit grows with -Xmx in JAVA_OPTS, up to 48 MB"
                .formatted(MAX_DOCUMENT_BYTES >> 20)));
    return fields;
  }

  /** Returns, for each row, its output values and then the JSON of each nested field. */
  private List<@Nullable Object[]> assembleFields(
      DocumentNode node, List<@Nullable Object[]> sourceRows) {
    int columnCount = node.outputColumns().size();
    List<@Nullable Object[]> fields = new ArrayList<>(sourceRows.size());
    sourceRows.forEach(row -> fields.add(Arrays.copyOf(row, columnCount + node.children().size())));
    for (int childIndex = 0; childIndex < node.children().size(); childIndex++) {
      List<@Nullable Object> values = readFields(node.children().get(childIndex), node, sourceRows);
      for (int i = 0; i < values.size(); i++) {
        fields.get(i)[columnCount + childIndex] = values.get(i);
      }
    }
    return fields;
  }

  /** Returns the JSON of the field {@code child} for each of {@code parentRows}. */
  private List<@Nullable Object> readFields(
      DocumentNode child, DocumentNode parent, List<@Nullable Object[]> parentRows) {
    if (child.aggregate().isPresent()) {
      return new AggregateReader(snapshot, child, child.aggregate().get())
          .readFields(parent, parentRows);
    }
    Comparator<NestedRow> order = createComparator(child);
    List<@Nullable Object> values = new ArrayList<>(parentRows.size());
    joinGroups(child, parent, parentRows)
        .forEach(group -> values.add(serializeGroup(group, child.many(), order)));
    return values;
  }

  /** Returns, for each of {@code parentRows}, the rows of {@code child} that join it. */
  private List<JoinGroup> joinGroups(
      DocumentNode child, DocumentNode parent, List<@Nullable Object[]> parentRows) {
    int[] columnIndexes = parent.findColumnIndexes(child.parentColumns());
    JoinLookup lookup = JoinLookup.forChild(snapshot, child, parent);
    Map<Object, JoinGroup> cachedGroups =
        groupCache.computeIfAbsent(child, unused -> new HashMap<>());
    Map<Object, JoinGroup> groupsByValue = new LinkedHashMap<>();
    List<JoinGroup> groups = new ArrayList<>(parentRows.size());
    JoinGroup emptyGroup = new JoinGroup();
    for (@Nullable Object[] row : parentRows) {
      Object value = lookup.toJoinKey(row, columnIndexes);
      if (value == null) {
        groups.add(
            JoinLookup.findInvalidValue(row, columnIndexes)
                .map(invalid -> createInvalidGroup(invalid, row))
                .orElse(emptyGroup));
        continue;
      }
      JoinGroup group = cachedGroups.get(value);
      groups.add(
          group != null ? group : groupsByValue.computeIfAbsent(value, unused -> new JoinGroup()));
    }
    long bytesBefore = usedBytes;
    fillGroups(child, lookup, groupsByValue);
    long bytes = usedBytes - bytesBefore + (long) ROW_OVERHEAD_BYTES * groupsByValue.size();
    if (child.capturedColumns().isKey() && cacheBytes + bytes <= MAX_CACHE_BYTES) {
      cacheBytes += bytes;
      cachedGroups.putAll(groupsByValue);
    }
    return groups;
  }

  private static JoinGroup createInvalidGroup(InvalidValue invalid, @Nullable Object[] row) {
    JoinGroup group = new JoinGroup();
    group.rows.add(new NestedRow(invalid, row, row));
    group.json = invalid;
    return group;
  }

  /** Reads the rows of {@code child} into the group of each join value. */
  private void fillGroups(
      DocumentNode child, JoinLookup lookup, Map<Object, JoinGroup> groupsByValue) {
    if (groupsByValue.isEmpty()) {
      return;
    }
    List<@Nullable Object[]> sourceRows = new ArrayList<>();
    List<JoinGroup> rowGroups = new ArrayList<>();
    // A result set cannot be abandoned, so rows beyond the limit are read and discarded.
    lookup.joinRows(
        groupsByValue,
        (group, row) -> {
          usedBytes += ROW_OVERHEAD_BYTES + Row.of(row).estimateBytes();
          if (usedBytes <= limitBytes) {
            sourceRows.add(row);
            rowGroups.add(group);
          }
        });
    reserveBytes(0);
    if (child.nodeType() == DocumentNode.NodeType.LINK) {
      List<JoinGroup> linked = joinGroups(child.children().get(0), child, sourceRows);
      for (int i = 0; i < sourceRows.size(); i++) {
        for (NestedRow nestedRow : linked.get(i).rows) {
          reserveBytes(Long.BYTES * 4);
          rowGroups
              .get(i)
              .rows
              .add(new NestedRow(nestedRow.json(), nestedRow.row(), sourceRows.get(i)));
        }
      }
    } else {
      JsonRowSerializer serializer = new JsonRowSerializer(child.listFields(), false);
      List<@Nullable Object[]> fields =
          child.children().isEmpty() ? sourceRows : assembleFields(child, sourceRows);
      for (int i = 0; i < sourceRows.size(); i++) {
        @Nullable Object[] values = fields.get(i);
        Object json =
            serializeOrInvalid(
                () ->
                    child.nodeType() == DocumentNode.NodeType.VALUE
                        ? JsonRowSerializer.serialize(values[0], child.outputColumns().get(0))
                        : serializer.serialize(values, buffer));
        reserveBytes(json instanceof String text ? text.length() : 0);
        rowGroups.get(i).rows.add(new NestedRow(json, sourceRows.get(i), sourceRows.get(i)));
      }
    }
  }

  private @Nullable Object serializeGroup(
      JoinGroup group, boolean many, Comparator<NestedRow> order) {
    if (group.json == null) {
      group.rows.sort(order);
      group.json =
          many
              ? serializeArray(group.rows)
              : group.rows.isEmpty() ? null : group.rows.get(0).json();
    }
    return group.json;
  }

  private Object serializeArray(List<NestedRow> rows) {
    StringJoiner array = new StringJoiner(",", "[", "]");
    for (NestedRow nestedRow : rows) {
      if (!(nestedRow.json() instanceof String text)) {
        return nestedRow.json();
      }
      array.add(text);
    }
    reserveBytes(array.length());
    return array.toString();
  }

  private void reserveBytes(long bytes) {
    usedBytes += bytes;
    if (usedBytes > limitBytes) {
      throw new MemoryLimitException();
    }
  }

  private static Comparator<NestedRow> createComparator(DocumentNode child) {
    DocumentNode.SortKey[] sortKeys = child.sortKeys().toArray(DocumentNode.SortKey[]::new);
    return (left, right) -> {
      for (DocumentNode.SortKey sortKey : sortKeys) {
        int comparison =
            ValueComparator.compare(
                (sortKey.ofLinkTable() ? left.link() : left.row())[sortKey.columnIndex()],
                (sortKey.ofLinkTable() ? right.link() : right.row())[sortKey.columnIndex()],
                sortKey.descending());
        if (comparison != 0) {
          return comparison;
        }
      }
      return left.json().toString().compareTo(right.json().toString());
    };
  }
}
