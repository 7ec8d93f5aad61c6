package dev.spoor.config;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.List;

/** A function that reduces the rows of a nest to one value. Fingerprints contain the names. */
public enum Aggregate {
  COUNT,
  SUM,
  MIN,
  MAX;

  /** Returns the unnamed result column for the value column in {@code inputs}, if any. */
  public Column createResultColumn(List<Column> inputs) {
    if (this == MIN || this == MAX) {
      return inputs.get(0).withName("");
    }
    boolean isInteger = this == COUNT || inputs.get(0).getCategory() == TypeCategory.INTEGER;
    return Column.of("", ColumnType.of(isInteger ? TypeCategory.INTEGER : TypeCategory.DECIMAL));
  }

  boolean supportsCategory(TypeCategory category) {
    return switch (this) {
      case COUNT -> true;
      case SUM -> category.isNumber() || category == TypeCategory.ANY;
      case MIN, MAX -> category != TypeCategory.JSON && category != TypeCategory.OTHER;
    };
  }
}
