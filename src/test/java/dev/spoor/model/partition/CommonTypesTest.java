package dev.spoor.model.partition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CommonTypesTest {
  private static final ColumnType PRICE = ColumnType.of(TypeCategory.DECIMAL, 10, 2);
  private static final ColumnType RATE = ColumnType.of(TypeCategory.DECIMAL, 6, 4);

  @Test
  void shouldHoldDigitsOfBothDecimals() {
    assertThat(CommonTypes.findCommonType(PRICE, RATE))
        .isEqualTo(ColumnType.of(TypeCategory.DECIMAL, 12, 4));
  }

  /** Otherwise the records of two schemas would alter their table in turns for ever. */
  @Test
  void shouldNotChangeWhenEarlierTypeRecurs() {
    List<ColumnType> types =
        new ArrayList<>(
            List.of(
                PRICE,
                RATE,
                ColumnType.of(TypeCategory.INTEGER, 16, 0),
                ColumnType.of(TypeCategory.TIMESTAMP, 0, 9)));
    List.of(TypeCategory.values()).forEach(category -> types.add(ColumnType.of(category)));
    List.of("integer[]", "bigint[]", "uuid[]")
        .forEach(name -> types.add(ColumnType.of(TypeCategory.ARRAY).withDeclaration(name)));
    for (ColumnType first : types) {
      for (ColumnType second : types) {
        ColumnType common = CommonTypes.findCommonType(first, second);
        assertThat(List.of(first, second))
            .allSatisfy(
                type -> assertThat(CommonTypes.findCommonType(common, type)).isEqualTo(common));
      }
    }
  }
}
