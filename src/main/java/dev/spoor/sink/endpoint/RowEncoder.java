package dev.spoor.sink.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Serializes one table's rows for its events. Where a later event must repeat a row that the source
 * no longer has, it also encodes the row's content for the state store. Thread-safe.
 */
final class RowEncoder {
  private static final byte[] LAST_NULL = "null}".getBytes(UTF_8);

  /** A restored row for a {@code direct:} route, whose table may have other columns by now. */
  record RestoredRow(List<Column> fields, Key row) implements Row {
    @Override
    public @Nullable Object[] values() {
      return row.values();
    }

    @Override
    public int estimateBytes() {
      return row.estimateBytes();
    }
  }

  private final List<Column> fields;
  private final int[] keyIndexes;
  private final boolean marksDeletes;
  private final boolean sendsMaps;
  private final EventFormat format;
  private final long hashSeed;

  RowEncoder(
      JobConfig job, TableMapping mapping, List<Column> columns, EndpointConfig destination) {
    this.fields = new ArrayList<>(columns);
    this.keyIndexes = mapping.getKeyIndexes();
    if (keyIndexes.length > 0 && mapping.deletePolicy() instanceof DeletePolicy.SoftDelete policy) {
      fields.add(Column.of(policy.column(), ColumnType.of(TypeCategory.INSTANT)));
    }
    this.marksDeletes = fields.size() > columns.size();
    this.sendsMaps = destination.getScheme().equals("direct");
    this.format =
        switch (destination.format()) {
          case JSON ->
              new JsonEventFormat(
                  mapping.targetName(),
                  fields,
                  Arrays.stream(keyIndexes).mapToObj(fields::get).toList());
          case DEBEZIUM ->
              new DebeziumEventFormat(job.name(), mapping.targetName(), fields, keyIndexes);
        };
    // Parameters and the login can change while the endpoint stays the same.
    String path = destination.getPath().replaceFirst("^[^/]*@", "");
    String identity =
        String.join(
            "\n",
            destination.getScheme(),
            path,
            mapping.targetName().toString(),
            format.getSchemaText());
    this.hashSeed = RowCodec.computeDigest(identity.getBytes(UTF_8));
  }

  EventFormat getFormat() {
    return format;
  }

  /** Returns the table's columns, and then the column of a soft delete. */
  List<Column> getFields() {
    return fields;
  }

  /**
   * Returns a part of each row's hash, so that a new destination or schema gets every row again.
   */
  long getHashSeed() {
    return hashSeed;
  }

  boolean marksDeletes() {
    return marksDeletes;
  }

  List<EncodedRow> encodeRows(List<Row> rows) {
    JsonBuffer buffer = new JsonBuffer();
    return rows.stream().map(row -> encodeRow(row, buffer)).toList();
  }

  EncodedRow encodeRow(Row row, JsonBuffer buffer) {
    if (row instanceof EncodedRow encoded) {
      return encoded;
    } else if (row instanceof ChangeRow change) {
      return encodeChange(change, buffer);
    }
    Key key = EventKeys.toEventKey(Key.of(row, keyIndexes));
    boolean hasKey = keyIndexes.length > 0;
    try {
      byte[] keyJson = format.serializeKey(key, buffer);
      if (!key.isComplete()) {
        return EncodedRow.ofError(row, key, "its key is null");
      }
      Row fullRow = marksDeletes ? Row.of(Arrays.copyOf(row.values(), fields.size())) : row;
      byte[] rowJson = format.serializeRow(fullRow, buffer);
      byte[] content = hasKey && !marksDeletes ? null : sendsMaps ? encodeValues(fullRow) : rowJson;
      long hash = RowCodec.computeDigest(rowJson) ^ hashSeed;
      return new EncodedRow(
          row,
          hasKey ? key : computeDigestKey(rowJson),
          keyJson,
          rowJson,
          content,
          hash,
          0,
          false,
          "");
    } catch (ValueConversionException e) {
      Key errorKey = hasKey ? key : computeDigestKey(RowCodec.encodeValues(row.values()));
      return EncodedRow.ofError(row, errorKey, String.valueOf(e.getMessage()));
    }
  }

  private EncodedRow encodeChange(ChangeRow change, JsonBuffer buffer) {
    EncodedRow encoded = encodeRow(change.row(), buffer);
    Row before = change.before();
    try {
      byte[] beforeJson =
          before == null
              ? null
              : change.action() == Operation.DELETE
                  ? encoded.rowJson()
                  : format.serializeRow(before, buffer);
      return encoded.withRow(new EncodedChange(change, beforeJson));
    } catch (ValueConversionException e) {
      return EncodedRow.ofError(
          new EncodedChange(change, null), encoded.key(), String.valueOf(e.getMessage()));
    }
  }

  private static Key computeDigestKey(byte[] bytes) {
    return new Key((Object) DigestUtils.sha256(bytes));
  }

  EncodedRow encodeDelete(Key eventKey, JsonBuffer buffer) {
    try {
      return createEvent(eventKey, eventKey, format.serializeDeletedRow(eventKey, buffer), null);
    } catch (ValueConversionException e) {
      return EncodedRow.ofError(eventKey, eventKey, String.valueOf(e.getMessage()));
    }
  }

  /** Returns the row with {@code content}, whose last field is null, with {@code time} in it. */
  EncodedRow encodeSoftDelete(Key eventKey, byte[] content, Instant time) {
    String text = time.truncatedTo(ChronoUnit.MICROS).toString();
    try {
      if (sendsMaps) {
        RestoredRow row = decodeValues(content);
        @Nullable Object[] values = row.values().clone();
        values[values.length - 1] = text;
        return createEvent(
            new RestoredRow(row.fields(), new Key(values)), eventKey, new byte[0], content);
      }
      byte[] rowJson =
          ArrayUtils.addAll(
              Arrays.copyOf(content, content.length - LAST_NULL.length),
              ('"' + text + "\"}").getBytes(UTF_8));
      return createEvent(eventKey, eventKey, rowJson, content);
    } catch (ValueConversionException e) {
      return EncodedRow.ofError(eventKey, eventKey, String.valueOf(e.getMessage()));
    }
  }

  /** Returns a row of a table without a key as it was delivered. */
  EncodedRow restoreRow(Key digest, byte[] content) {
    return sendsMaps
        ? createEvent(decodeValues(content), digest, new byte[0], content)
        : createEvent(digest, digest, content, content);
  }

  private EncodedRow createEvent(Row row, Key key, byte[] rowJson, byte @Nullable [] content) {
    byte[] keyJson = format.serializeKey(keyIndexes.length > 0 ? key : new Key(), new JsonBuffer());
    return new EncodedRow(
        row, key, keyJson, rowJson, content, StoredRow.UNKNOWN_HASH, 0, false, "");
  }

  /** Whether {@code content} is from a target of the same kind: a route, or one that gets text. */
  boolean canRestore(byte[] content) {
    // Encoded values start with their number in two bytes, which is less than that of JSON's '{'.
    return sendsMaps != (content[0] == '{');
  }

  /** Encodes the name, the type category and the value of each field. */
  private byte[] encodeValues(Row row) {
    List<@Nullable Object> parts = new ArrayList<>();
    for (int i = 0; i < fields.size(); i++) {
      parts.add(fields.get(i).name());
      parts.add(fields.get(i).getCategory().name());
      parts.add(row.get(i));
    }
    return RowCodec.encodeValues(parts.toArray());
  }

  private static RestoredRow decodeValues(byte[] content) {
    @Nullable Object[] parts = RowCodec.decodeValues(ByteBuffer.wrap(content));
    List<Column> restoredFields = new ArrayList<>();
    @Nullable Object[] values = new Object[parts.length / 3];
    for (int i = 0; i < values.length; i++) {
      TypeCategory category = TypeCategory.valueOf((String) requireNonNull(parts[3 * i + 1]));
      restoredFields.add(Column.of((String) requireNonNull(parts[3 * i]), ColumnType.of(category)));
      values[i] = parts[3 * i + 2];
    }
    return new RestoredRow(restoredFields, new Key(values));
  }
}
