package dev.spoor.dialect.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MysqlTypeParserTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "int(11) | int | INTEGER | 32",
        "int(10) unsigned zerofill | int unsigned | INTEGER | 33",
        "tinyint(1) | tinyint(1) | INTEGER | 8",
        "bigint(20) unsigned | bigint unsigned | DECIMAL | 20",
        "varbinary(16) | varbinary(16) | BINARY | 16",
        "bit(9) | bit(9) | BITS | 9"
      })
  void shouldNormalizeColumnType(
      String columnType,
      String expectedDeclaration,
      TypeCategory expectedCategory,
      int expectedSize) {
    ColumnType type = MysqlTypeParser.parseType(columnType);
    assertThat(type.declared()).isEqualTo(expectedDeclaration);
    assertThat(type.category()).isEqualTo(expectedCategory);
    assertThat(type.size()).isEqualTo(expectedSize);
  }
}
