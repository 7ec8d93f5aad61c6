package dev.spoor.model.partition;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.List;

/** Finds the type that holds the values of a column before and after a change of its type. */
final class CommonTypes {
  /** Each type holds the values of those before it. Any other array fits only in text[]. */
  private static final List<String> NUMBER_ARRAYS =
      List.of("smallint[]", "integer[]", "bigint[]", "numeric[]");

  /** Each category holds the values of those before it. */
  private static final List<List<TypeCategory>> WIDENINGS =
      List.of(
          List.of(TypeCategory.BOOLEAN, TypeCategory.INTEGER),
          List.of(TypeCategory.FLOAT, TypeCategory.DOUBLE),
          List.of(TypeCategory.DATE, TypeCategory.TIMESTAMP, TypeCategory.INSTANT));

  private CommonTypes() {}

  static ColumnType findCommonType(ColumnType first, ColumnType second) {
    if (first.equals(second)) {
      return first;
    } else if (first.category() == second.category()) {
      return findWiderType(first, second);
    }
    for (List<TypeCategory> order : WIDENINGS) {
      if (order.contains(first.category()) && order.contains(second.category())) {
        boolean isFirstWider = order.indexOf(first.category()) > order.indexOf(second.category());
        ColumnType wider = isFirstWider ? first : second;
        return first.scale() <= wider.scale() && second.scale() <= wider.scale()
            ? wider
            : ColumnType.of(wider.category(), 0, Math.max(first.scale(), second.scale()));
      }
    }
    if (first.category().isNumber() && second.category().isNumber()) {
      return ColumnType.of(TypeCategory.DECIMAL);
    }
    return ColumnType.of(
        first.category().isBytes() || second.category().isBytes()
            ? TypeCategory.BINARY
            : TypeCategory.TEXT);
  }

  private static ColumnType findWiderType(ColumnType first, ColumnType second) {
    int scale = Math.max(first.scale(), second.scale());
    return switch (first.category()) {
      case INTEGER, BITS -> first.size() >= second.size() ? first : second;
      case DATE, TIME, TIMESTAMP, INSTANT -> first.scale() == scale ? first : second;
      case DECIMAL ->
          first.size() == 0 || second.size() == 0
              ? ColumnType.of(TypeCategory.DECIMAL)
              : ColumnType.of(
                  TypeCategory.DECIMAL,
                  Math.max(first.size() - first.scale(), second.size() - second.scale()) + scale,
                  scale);
      case ARRAY -> {
        int firstRank = NUMBER_ARRAYS.indexOf(first.declared());
        int secondRank = NUMBER_ARRAYS.indexOf(second.declared());
        yield firstRank < 0 || secondRank < 0
            ? first.withDeclaration("text[]")
            : firstRank > secondRank ? first : second;
      }
      case OTHER -> ColumnType.of(TypeCategory.TEXT);
      default -> ColumnType.of(first.category());
    };
  }
}
