package dev.spoor.sink.endpoint;

import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row with the parts of its event, which the reading thread serializes in advance.
 *
 * @param key the key as events show it, or the row's digest if the table has no key
 * @param content what the state store keeps to repeat the row in a later event, if needed
 * @param hash the hash that the state store keeps for the row
 * @param occurrence which of the equal rows of a table without a key this is, from 1; else 0
 * @param isUnconfirmed whether it is unknown if the endpoint has that occurrence
 * @param error why the row has no exact form in the job's format, or empty
 */
@SuppressWarnings("ArrayRecordComponent")
record EncodedRow(
    Row row,
    Key key,
    byte[] keyJson,
    byte[] rowJson,
    byte @Nullable [] content,
    long hash,
    long occurrence,
    boolean isUnconfirmed,
    String error)
    implements Row {
  static EncodedRow ofError(Row row, Key key, String error) {
    long hash = RowCodec.computeDigest(row.values());
    return new EncodedRow(row, key, new byte[0], new byte[0], null, hash, 0, false, error);
  }

  EncodedRow withRow(Row newRow) {
    return new EncodedRow(
        newRow, key, keyJson, rowJson, content, hash, occurrence, isUnconfirmed, error);
  }

  EncodedRow withOccurrence(long number, boolean unconfirmed) {
    return new EncodedRow(row, key, keyJson, rowJson, content, hash, number, unconfirmed, error);
  }

  /** Returns the error of each of {@code rows} that has one, by index. */
  static Map<Integer, String> listErrors(List<EncodedRow> rows) {
    Map<Integer, String> errors = new HashMap<>();
    for (int i = 0; i < rows.size(); i++) {
      if (!rows.get(i).error().isEmpty()) {
        errors.put(i, rows.get(i).error());
      }
    }
    return errors;
  }

  @Override
  public @Nullable Object[] values() {
    return row.values();
  }

  @Override
  public int estimateBytes() {
    return row.estimateBytes() + keyJson.length + rowJson.length;
  }
}
