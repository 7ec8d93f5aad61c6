package dev.spoor.source.document;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.spoor.config.DocumentNode;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A type of document, presented as a table.
 *
 * @param asJsonColumn whether a row holds the key and one JSON column, instead of a column per
 *     field
 */
record DocumentType(DocumentNode root, boolean asJsonColumn) {
  private static final Set<Column.Flag> RETAINED_FLAGS =
      Set.of(
          Column.Flag.NOT_NULL,
          Column.Flag.INEXACT_EQUALITY,
          Column.Flag.ROWID,
          Column.Flag.AS_JSON);

  TableName getName() {
    return TableName.of(root.field());
  }

  Stream<Table> streamTables() {
    return root.streamNodes().map(node -> node.capturedColumns().table());
  }

  TableMapping toMapping() {
    List<Column> fields = new ArrayList<>();
    for (Column field : root.listFields()) {
      Set<Column.Flag> flags =
          field.flags().stream().filter(RETAINED_FLAGS::contains).collect(toSet());
      fields.add(new Column(field.name(), field.type(), flags, field.nestedColumns()));
    }
    List<Column> key = Arrays.stream(root.mapping().getKeyIndexes()).mapToObj(fields::get).toList();
    String jsonColumnName = "document";
    while (Column.listNames(key).stream().anyMatch(jsonColumnName::equalsIgnoreCase)) {
      jsonColumnName += "_";
    }
    Column jsonColumn = Column.of(jsonColumnName, ColumnType.of(TypeCategory.JSON));
    List<Column> columns =
        asJsonColumn ? Stream.concat(key.stream(), Stream.of(jsonColumn)).toList() : fields;
    Table table =
        new Table(
            getName(),
            columns,
            Column.listNames(key),
            List.of(),
            List.of(),
            Set.of(),
            streamTables().map(Table::schemaVersion).collect(joining(" ")),
            root.mapping().table().estimatedRowCount());
    return new TableMapping(
        table,
        columns,
        Column.listNames(columns),
        getName(),
        root.mapping().where(),
        new DeletePolicy.Apply(),
        root.mapping().origin(),
        root.encodeDefinition(),
        Map.of());
  }

  /** Returns a function from the values of the root's fields to a row. It is not thread-safe. */
  Function<@Nullable Object[], Row> createRowFactory() {
    if (!asJsonColumn) {
      return Row::of;
    }
    JsonRowSerializer serializer = new JsonRowSerializer(root.listFields(), true);
    int[] key = root.mapping().getKeyIndexes();
    JsonBuffer buffer = new JsonBuffer();
    return fields -> {
      @Nullable Object[] values = new Object[key.length + 1];
      for (int i = 0; i < key.length; i++) {
        values[i] = fields[key[i]];
      }
      values[key.length] =
          DocumentAssembler.serializeOrInvalid(() -> serializer.serialize(fields, buffer));
      return Row.of(values);
    };
  }
}
