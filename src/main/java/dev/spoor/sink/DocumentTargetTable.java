package dev.spoor.sink;

import org.jspecify.annotations.Nullable;

/**
 * A target table whose rows are JSON documents, in which any field can be an object or an array.
 */
public interface DocumentTargetTable extends TargetTable {
  /**
   * Converts a value that a job's steps returned.
   *
   * @param index the field's index in {@link #columns}
   * @return the value as a row holds it
   * @throws SchemaChangeRequiredException if the value is a map or a list, and the field is not
   *     mapped for one
   */
  @Nullable Object convertStepValue(int index, @Nullable Object value);

  /** Whether {@link #convertStepValue} also converts values that the steps left unchanged. */
  boolean hasStructuredStepFields();
}
