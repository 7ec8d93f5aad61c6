package dev.spoor.dialect.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Corrects the declared types of a table from the storage classes of its first rows. */
final class StorageClassSampler {
  private static final int DYNAMIC_SAMPLE_SIZE = 1000;
  private static final int SAMPLE_SIZE = 100;

  private StorageClassSampler() {}

  static TableMapping refineTypes(JdbcSession session, TableMapping mapping) {
    Table table = mapping.table();
    List<Column> columns =
        mapping.columns().stream().filter(column -> !column.isComputed()).toList();
    if (columns.isEmpty()) {
      return mapping;
    }
    ApplicationCollations.registerPlaceholders(session, table);
    StringJoiner classes = new StringJoiner(", ");
    StringJoiner balances = new StringJoiner(", ");
    for (int i = 0; i < columns.size(); i++) {
      classes.add("typeof(%s) as c%d".formatted(session.quote(columns.get(i).name()), i));
      // A query may have only as many aggregates as a table may have columns.
      balances.add(
          "cast(avg(case c%d when 'blob' then 1 when 'null' then null else -1 end) as integer)"
              .formatted(i));
    }
    boolean dynamic = columns.stream().anyMatch(column -> column.type().dynamic());
    String query =
        "select %s from (select %s from %s limit %d)"
            .formatted(
                balances,
                classes,
                session.quote(table.name()),
                dynamic ? DYNAMIC_SAMPLE_SIZE : SAMPLE_SIZE);
    Map<Column, Column> refined = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(query),
        row -> {
          for (int i = 0; i < columns.size(); i++) {
            refined.put(columns.get(i), refineType(columns.get(i), row.getInt(i + 1)));
          }
        });
    return mapping.withColumnTypes(column -> refined.getOrDefault(column, column));
  }

  /**
   * {@code balance} is 1 for a sample with only blobs, -1 for one with only other values, else 0.
   */
  private static Column refineType(Column column, int balance) {
    boolean isBinary = column.getCategory() == TypeCategory.BINARY;
    return balance == (isBinary ? -1 : 1)
        ? column.withType(
            column.type().withContent(isBinary ? TypeCategory.ANY : TypeCategory.BINARY))
        : column;
  }

  /**
   * Adds each of {@code keys} with the text at {@code index} as bytes, or the bytes as text, since
   * a binary column of a target stores the two alike.
   */
  static List<Key> addEncodedKeys(List<Key> keys, int index, ColumnType type) {
    Set<Key> allKeys = new LinkedHashSet<>(keys);
    for (Key key : keys) {
      @Nullable Object[] values = key.values().clone();
      if (values[index] instanceof byte[] bytes
          && InvalidValue.decodeUtf8(bytes, "") instanceof String text) {
        values[index] = text;
        allKeys.add(new Key(values));
      } else if (values[index] instanceof String text && type.category() != TypeCategory.TEXT) {
        values[index] = text.getBytes(UTF_8);
        allKeys.add(new Key(values));
      }
    }
    return List.copyOf(allKeys);
  }
}
