package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Row;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Optional;

/**
 * Makes a database log every change of a row to a queue table, with the row's values.
 *
 * <p>An event's {@code action} is {@link #CHANGE} or {@link #CONTROL}, and its {@code pk} starts
 * with its kind. A change has the kind {@code i}, {@code u} or {@code d}, followed by {@link
 * CapturedColumns#buildImagePrefix} and the values of the old row, then those of the new row.
 *
 * <p>A trigger that runs before a write logs the changes that the write would cause as the
 * candidates of a group. They count only if the group is confirmed before it begins again.
 */
public interface HistoryTriggerSupport {
  /** The action of an event that is one change. */
  String CHANGE = "h";

  /** The action of every other event of a history. */
  String CONTROL = "g";

  /** The kind of an event that requests a comparison, since a logged change may be inexact. */
  char UNCERTAIN = 'q';

  /** The kind of an event that stands for deletes that were not logged one by one. */
  char TRUNCATED = 't';

  /**
   * The kind of an event that shows a write to a table whose columns its triggers were not built
   * for. {@link #parseColumnNames} takes the text that follows.
   */
  char OTHER_COLUMNS = 'n';

  /** The kind of an event that discards the candidates of the group whose name follows. */
  char BEGIN = 'b';

  /** The kind of a candidate. Its group's name, a semicolon and a change follow. */
  char CANDIDATE = 'c';

  /** Like {@link #CANDIDATE}, but it counts only if the confirming change has the same key. */
  char SAME_KEY_CANDIDATE = 'k';

  /** Like {@link #CANDIDATE}, but it withdraws the group's candidate with the same key. */
  char WITHDRAWAL = 'w';

  /**
   * The kind of an event that confirms the group whose name follows. A change also confirms the
   * group that is named after its kind.
   */
  char CONFIRMATION = 'e';

  /**
   * Precedes a change that may be logged out of order. The ids of the row's old and new version
   * follow, each ended by a semicolon. Either may be empty.
   */
  char VERSIONS = '^';

  /** Replaces the image prefix if a JSON array of column names and a line feed follow. */
  char NAMED_COLUMNS = '*';

  /** Replaces a value that the trigger could not read. Compare it with {@code equals}. */
  InvalidValue UNKNOWN = new InvalidValue("the value was not logged");

  /** Decodes the values of one kind of image. Not thread-safe. */
  interface ImageDecoder {
    /**
     * Decodes {@code imageCount} consecutive images, which start at {@code offset} of an event in
     * UTF-8.
     *
     * @return for each, the values that the engine's {@link RowReader} returns for the same row
     * @throws IllegalArgumentException if {@code event} does not end with such images
     */
    List<Row> decodeImages(byte[] event, int offset, int imageCount);

    /** Whether {@link #decodeImages} may return {@link #UNKNOWN} for {@code event}. */
    default boolean hasUnknownValue(byte[] event) {
      return false;
    }
  }

  /**
   * Returns the triggers that log the {@link CapturedColumns#imageColumns} of each changed row.
   *
   * @param logsNewColumns whether a trigger also logs a column that is added later, or at least its
   *     name
   */
  List<TriggerDefinition> buildTriggers(
      JdbcSession session,
      SchemaSnapshot schema,
      String queue,
      List<CapturedColumns> captures,
      boolean logsNewColumns);

  /**
   * Creates the decoder for the images of a trigger that was built for {@code logged}.
   *
   * @param current each of those columns with its current type, which a migration may have changed
   *     before or after an image was logged
   */
  ImageDecoder createDecoder(List<Column> logged, List<Column> current);

  /**
   * Creates the decoder for images with {@link #NAMED_COLUMNS}, whose types may have differed from
   * {@code current}.
   */
  default ImageDecoder createNamedDecoder(List<Column> current) {
    return createDecoder(current, current);
  }

  /** Returns the columns that the {@code text} of an {@link #OTHER_COLUMNS} event names. */
  default List<String> parseColumnNames(String text) {
    return List.of(text);
  }

  /** Returns the SQL for the current time, as a value of the queue's {@code ts}. */
  String getTimeExpression();

  /** Whether a trigger can log every value of {@code column} exactly. */
  default boolean canEncode(Column column) {
    return true;
  }

  /** Whether a trigger goes on logging a column that is added or renamed. */
  default boolean followsColumnChanges() {
    return false;
  }

  /** Whether a table's {@code installed} triggers fire for each insert, update and delete. */
  boolean logsEveryWrite(List<TriggerDefinition> installed);

  /**
   * For an engine that renames a column in its triggers too, returns the current names of the
   * columns that a table's {@code installed} triggers log under {@code imagePrefix}.
   */
  default Optional<List<String>> findLoggedNames(
      List<TriggerDefinition> installed, String imagePrefix) {
    return Optional.empty();
  }

  /**
   * Runs the {@code statements} that replace the triggers of {@code table}, with no write in
   * between.
   *
   * @param onUnprotected runs first if the account cannot keep writers out
   */
  default void replaceTriggers(
      ConnectionPool pool, TableName table, List<String> statements, Runnable onUnprotected) {
    pool.executeDdl(List.of(statements));
  }
}
