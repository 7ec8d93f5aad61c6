package dev.spoor.model.partition;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One decoded record.
 *
 * @param key null if the record has no key, or it cannot be read
 * @param row the row after the change, or before the delete of a row without a key; else null
 * @param keyChangeId the same for the delete and the insert of one key change; else 0
 * @param identity null if the record has a key, or its source block does not identify it
 * @param error why the record is {@link Kind#UNREADABLE}
 */
public record ChangeRecord(
    Kind kind,
    EventPosition position,
    @Nullable RecordKey key,
    @Nullable Image row,
    long keyChangeId,
    @Nullable EventIdentity identity,
    String error) {
  public ChangeRecord(
      Kind kind,
      EventPosition position,
      @Nullable RecordKey key,
      @Nullable Image row,
      long keyChangeId,
      String error) {
    this(kind, position, key, row, keyChangeId, null, error);
  }

  /** What a record does. */
  public enum Kind {
    INSERT,
    UPDATE,
    DELETE,
    TOMBSTONE,
    TRUNCATE,
    UNREADABLE
  }

  /**
   * Values in the order of the fields of {@code schema}. Beside the classes of {@link
   * TypeCategory}, a value can be an {@link ArrayValue} or an {@link UnavailableValue}.
   */
  @SuppressWarnings("ArrayRecordComponent")
  public record Image(RecordSchema schema, @Nullable Object[] values) {}

  /**
   * A record's key.
   *
   * @param schemaHash a hash of the serialized schema, which is among the bytes that select the
   *     partition
   * @param partitionHash the hash from which Kafka's default partitioner derives the partition
   */
  public record RecordKey(Image image, long schemaHash, int partitionHash) {}

  public static ChangeRecord ofUnreadable(
      EventPosition position, @Nullable RecordKey key, String error) {
    return new ChangeRecord(Kind.UNREADABLE, position, key, null, 0, error);
  }

  public RecordAddress getAddress() {
    return position.address();
  }

  public boolean isDelete() {
    return kind == Kind.DELETE || kind == Kind.TOMBSTONE;
  }

  public boolean hasUnavailableValues() {
    return row != null && UnavailableValue.occursIn(row.values());
  }

  public ChangeRecord withKeyChangeId(long id) {
    return new ChangeRecord(kind, position, key, row, id, identity, error);
  }

  public ChangeRecord withIdentity(@Nullable EventIdentity newIdentity) {
    return new ChangeRecord(kind, position, key, row, keyChangeId, newIdentity, error);
  }

  /** Returns the columns of the row and the key together, or null if the record has no row. */
  public @Nullable RecordSchema findSchema() {
    if (row == null || key == null) {
      return row == null ? null : row.schema();
    }
    RecordSchema keySchema = key.image().schema();
    List<String> rowNames = row.schema().listNames();
    Stream<RecordSchema.Field> keyOnlyFields =
        keySchema.fields().stream().filter(field -> !rowNames.contains(field.name()));
    return new RecordSchema(
        Stream.concat(row.schema().fields().stream(), keyOnlyFields).toList(), keySchema.key());
  }
}
