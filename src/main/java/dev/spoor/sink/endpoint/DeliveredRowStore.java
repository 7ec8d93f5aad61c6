package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.state.sql.StateSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * One table's {@code spoor_rows_*}: the key and the hash of each row that the endpoint may have.
 */
final class DeliveredRowStore {
  private static final int MAX_ID_BYTES = 255;

  private final JdbcSession session;
  private final RowReader reader;
  private final UnaryOperator<Key> keyNormalizer;
  private final Table definition;
  private final ReadSpec readSpec;

  DeliveredRowStore(JdbcSession session, String name, UnaryOperator<Key> keyNormalizer) {
    this.session = session;
    this.reader = session.getDialect().getRowReader();
    this.keyNormalizer = keyNormalizer;
    this.definition = StateSchema.withDialectTypes(session, defineTable(name));
    this.readSpec = ReadSpec.forAllColumns(definition, "");
  }

  static String buildTableName(String jobName, TableName source) {
    return "spoor_rows_" + RowCodec.hashText(jobName + "\n" + source);
  }

  /**
   * {@code id} is the encoded, normalized key, so that a load in key order appends to the index.
   * {@code details} has the key as delivered and the payload, or is null if {@code id} says it all.
   */
  static Table defineTable(String name) {
    return Table.of(
        TableName.of(name),
        List.of(
            Column.of("id", ColumnType.of(TypeCategory.BINARY, MAX_ID_BYTES, 0)),
            Column.of("row_hash", ColumnType.of(TypeCategory.INTEGER)),
            Column.of("details", ColumnType.of(TypeCategory.BINARY))),
        List.of("id"));
  }

  /** {@code mayRepeatKeys} is true if several of {@code rows} can have one key. */
  void saveRows(List<StoredRow> rows, boolean mayRepeatKeys) {
    if (!rows.isEmpty()) {
      List<Row> encoded = rows.stream().map(this::encodeRow).toList();
      session
          .getDialect()
          .getRowWriter()
          .upsertRows(
              session,
              WriteSpec.forAllColumns(definition),
              mayRepeatKeys ? keepLastPerId(encoded) : encoded);
    }
  }

  /** PostgreSQL refuses an upsert that has a key twice. */
  private static List<Row> keepLastPerId(List<Row> rows) {
    Map<Key, Row> rowsById = new LinkedHashMap<>();
    rows.forEach(row -> rowsById.put(new Key(row.get(0)), row));
    return List.copyOf(rowsById.values());
  }

  private Row encodeRow(StoredRow row) {
    Key normalized = keyNormalizer.apply(row.key());
    byte[] id = encodeId(normalized);
    boolean isReversible =
        id.length < MAX_ID_BYTES
            && normalized.equals(row.key())
            && row.payload().equals(StoredRow.NO_PAYLOAD);
    return new Key(id, row.hash(), isReversible ? null : row.encodeKeyAndPayload());
  }

  /** An id of the maximum length ends with a digest in place of the rest of the key. */
  private static byte[] encodeId(Key normalized) {
    byte[] encoded = RowCodec.encodeValues(normalized.values());
    if (encoded.length < MAX_ID_BYTES) {
      return encoded;
    }
    byte[] digest = DigestUtils.sha256(encoded);
    return ArrayUtils.addAll(Arrays.copyOf(encoded, MAX_ID_BYTES - digest.length), digest);
  }

  private List<Key> toIds(List<Key> keys) {
    return keys.stream()
        .map(key -> new Key(encodeId(keyNormalizer.apply(key))))
        .distinct()
        .toList();
  }

  void deleteRows(List<Key> keys) {
    if (!keys.isEmpty()) {
      String delete = "delete from " + session.quote(definition.name()) + " where ";
      reader
          .buildKeyConditions(session, definition, toIds(keys))
          .forEach(condition -> session.execute(condition.wrap(delete, "")));
    }
  }

  void scanRows(Consumer<StoredRow> consumer) {
    reader.scanRows(session, readSpec, row -> consumer.accept(decodeRow(row)));
  }

  /** Returns the stored rows that have one of {@code keys}. */
  List<StoredRow> findRows(List<Key> keys) {
    List<StoredRow> found = new ArrayList<>();
    reader.lookUpRows(session, readSpec, toIds(keys), row -> found.add(decodeRow(row)));
    return found;
  }

  void readFirstKeys(int limit, Consumer<Key> consumer) {
    reader.readFirstRows(session, readSpec, limit, row -> consumer.accept(decodeRow(row).key()));
  }

  /** See {@link SinkReader#readKeyRange}. */
  Optional<Key> readKeyRange(@Nullable Key cursor, int limit, Consumer<Key> consumer) {
    List<Key> ids =
        reader.readKeyRange(session, ReadSpec.forKeyColumns(definition, ""), cursor, limit);
    reader.lookUpRows(session, readSpec, ids, row -> consumer.accept(decodeRow(row).key()));
    return Key.findRangeEnd(ids, limit);
  }

  private static StoredRow decodeRow(Row row) {
    long hash = (Long) requireNonNull(row.get(1));
    if (row.get(2) instanceof byte[] details) {
      return StoredRow.decodeRow(ByteBuffer.wrap(details), hash);
    }
    ByteBuffer id = ByteBuffer.wrap((byte[]) requireNonNull(row.get(0)));
    return new StoredRow(new Key(RowCodec.decodeValues(id)), hash, StoredRow.NO_PAYLOAD);
  }
}
