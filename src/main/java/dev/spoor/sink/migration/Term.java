package dev.spoor.sink.migration;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import org.jspecify.annotations.Nullable;

/**
 * A translated expression.
 *
 * @param category {@code ANY} for null, and {@code OTHER} if it can only be tested for null
 * @param literal the value of a literal, which takes the type of what it is compared with
 * @param type the type in the target, if the expression is a column
 */
record Term(
    TypeCategory category, String sql, @Nullable Object literal, @Nullable ColumnType type) {
  Term(TypeCategory category, String sql) {
    this(category, sql, null, null);
  }
}
