package dev.spoor.dialect.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AffinityTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "BIGINT | INTEGER | INTEGER",
        "floating point | INTEGER | INTEGER",
        "varchar(20) | TEXT | TEXT",
        "uuid | NUMERIC | TEXT",
        "blob | NONE | BINARY",
        "'' | NONE | ANY",
        "double precision | REAL | DOUBLE",
        "decimal(10,2) | NUMERIC | DECIMAL",
        "datetime | NUMERIC | TIMESTAMP",
        "boolean | NUMERIC | BOOLEAN"
      })
  void shouldDeriveAffinityAndCategory(
      String declaration, Affinity expectedAffinity, TypeCategory expectedCategory) {
    ColumnType type = Affinity.parseType(declaration);
    assertThat(Affinity.of(type)).isEqualTo(expectedAffinity);
    assertThat(type.category()).isEqualTo(expectedCategory);
  }
}
