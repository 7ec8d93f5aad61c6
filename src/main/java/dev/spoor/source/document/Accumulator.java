package dev.spoor.source.document;

import dev.spoor.config.Aggregate;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.TypeCategory;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Reduces values to a count, an exact sum, a minimum or a maximum, whatever their order. */
final class Accumulator {
  private static final Column NUMBER = Column.of("", ColumnType.of(TypeCategory.DOUBLE));

  private final Aggregate function;
  private long count;
  private BigDecimal sum = BigDecimal.ZERO;
  private double nonFiniteSum;
  private @Nullable Object extreme;
  private @Nullable InvalidValue invalid;

  Accumulator(Aggregate function) {
    this.function = function;
  }

  /** Ignores null, as SQL's aggregates do. */
  void addValue(@Nullable Object value) {
    if (value == null) {
      return;
    }
    count++;
    if (value instanceof InvalidValue invalidValue) {
      invalid = invalidValue;
    } else if (function == Aggregate.COUNT) {
      return;
    } else if (function != Aggregate.SUM) {
      updateExtreme(value);
    } else if (value instanceof BigDecimal decimal) {
      sum = sum.add(decimal);
    } else if (value instanceof Long integer) {
      sum = sum.add(BigDecimal.valueOf(integer));
    } else if (!(value instanceof Number number)) {
      invalid = new InvalidValue("a value of the sum is not a number. Correct it in the source");
    } else if (Double.isFinite(number.doubleValue())) {
      sum = sum.add(new BigDecimal(JsonRowSerializer.serialize(number, NUMBER)));
    } else {
      nonFiniteSum += number.doubleValue();
    }
  }

  void setInvalid(InvalidValue value) {
    invalid = value;
  }

  void addAll(Accumulator other) {
    count += other.count;
    sum = sum.add(other.sum);
    nonFiniteSum += other.nonFiniteSum;
    invalid = other.invalid == null ? invalid : other.invalid;
    if (other.extreme != null) {
      updateExtreme(other.extreme);
    }
  }

  /** Returns 0 for a count or a sum of no values, and null for their minimum or maximum. */
  @Nullable Object getResult() {
    if (invalid != null) {
      return invalid;
    }
    return switch (function) {
      case COUNT -> count;
      case SUM -> nonFiniteSum == 0 ? sum : (Object) nonFiniteSum;
      case MIN, MAX -> extreme;
    };
  }

  /** The text breaks a tie between equal numbers, such as 1.0 and 1.00. */
  private void updateExtreme(Object value) {
    int order = ValueComparator.compare(value, extreme, function == Aggregate.MAX);
    if (order < 0 || (order == 0 && value.toString().compareTo(String.valueOf(extreme)) < 0)) {
      extreme = value;
    }
  }
}
