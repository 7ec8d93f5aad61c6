package dev.spoor.model;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A column's type.
 *
 * @param dialectName the engine that declared it, or empty
 * @param size signed bits of an integer, digits of a decimal, or length of a string; 0 for no limit
 * @param scale digits after the point, of a decimal or of seconds
 * @param padded whether shorter values are padded to the size
 * @param dynamic whether its values can be text or bytes, whatever the category suggests
 */
public record ColumnType(
    TypeCategory category,
    String dialectName,
    String declared,
    int size,
    int scale,
    boolean padded,
    boolean dynamic) {

  public ColumnType(
      TypeCategory category,
      String dialectName,
      String declared,
      int size,
      int scale,
      boolean padded) {
    this(category, dialectName, declared, size, scale, padded, false);
  }

  /** Returns this declaration for a column that was seen to hold values of {@code newCategory}. */
  public ColumnType withContent(TypeCategory newCategory) {
    return new ColumnType(newCategory, dialectName, declared, 0, 0, false, true);
  }

  public ColumnType withDeclaration(String newDeclaration) {
    return new ColumnType(category, dialectName, newDeclaration, size, scale, padded, dynamic);
  }

  public static ColumnType of(TypeCategory category) {
    return of(category, category == TypeCategory.INTEGER ? 64 : 0, category.isTemporal() ? 6 : 0);
  }

  public static ColumnType of(TypeCategory category, int size, int scale) {
    return new ColumnType(
        category, "", category.name().toLowerCase(Locale.ROOT), size, scale, false);
  }

  /** Infers the type of an undeclared column from one of its values. */
  public static ColumnType inferFromValue(@Nullable Object value) {
    if (value instanceof Boolean) {
      return of(TypeCategory.BOOLEAN);
    } else if (value instanceof Long) {
      return of(TypeCategory.INTEGER);
    } else if (value instanceof BigDecimal) {
      return of(TypeCategory.DECIMAL);
    } else if (value instanceof Number) {
      return of(TypeCategory.DOUBLE);
    }
    return of(value instanceof byte[] ? TypeCategory.BINARY : TypeCategory.TEXT);
  }

  /** Returns this type for values that a user's route may have changed, which need validation. */
  public ColumnType withoutDeclaration() {
    return withDeclaration("");
  }

  /** Whether {@code to} can store every value of this type. */
  public boolean fitsIn(ColumnType to) {
    if (category != to.category()) {
      return to.category() == TypeCategory.TEXT
          ? !category.isBytes() && (to.size() == 0 || to.size() >= 100)
          : listWiderTypes().stream().anyMatch(wider -> wider.category() == to.category())
              && (to.size() == 0 || to.size() >= 64);
    }
    return to.category() != TypeCategory.OTHER
        && to.category() != TypeCategory.ENUM
        && ((to.size() == 0 && !to.category().isTemporal())
            || (to.scale() >= scale
                && (size > 0 || to.size() == 0)
                && to.size() - to.scale() >= size - scale)
            || (to.category().isTemporal() && to.scale() >= scale));
  }

  /** Lists the types that can store every value of this type, narrowest first. */
  public List<ColumnType> listWiderTypes() {
    ColumnType text = of(TypeCategory.TEXT);
    return switch (category) {
      case BOOLEAN, INTEGER -> List.of(of(TypeCategory.INTEGER), of(TypeCategory.DECIMAL), text);
      case DECIMAL -> List.of(of(TypeCategory.DECIMAL), text);
      case FLOAT -> List.of(of(TypeCategory.DOUBLE), text);
      case BINARY, BITS -> List.of(of(TypeCategory.BINARY));
      case TIME, TIMESTAMP, INSTANT -> List.of(of(category), text);
      default -> List.of(text);
    };
  }
}
