package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.math.BigDecimal;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TextCopyRowTest {
  static Stream<Arguments> listFields() {
    return Stream.of(
        arguments(TypeCategory.INTEGER, Long.MIN_VALUE, "-9223372036854775808"),
        arguments(TypeCategory.DECIMAL, new BigDecimal("1.50"), "1.50"),
        arguments(TypeCategory.BINARY, new byte[] {0, -1}, "\\\\x00ff"),
        arguments(TypeCategory.TEXT, null, "\\N"),
        arguments(TypeCategory.TEXT, "\\N", "\\\\N"),
        arguments(TypeCategory.TEXT, "", ""),
        arguments(TypeCategory.TEXT, "u", "u"),
        arguments(TypeCategory.TEXT, "é\t\r\n", "é\\t\\r\\n"));
  }

  @ParameterizedTest
  @MethodSource("listFields")
  void shouldRoundTripField(TypeCategory category, @Nullable Object value, String expectedField) {
    @Nullable Object[] values = {value, 7L};
    byte[] line = TextCopyRow.encodeLine(Row.of(values));
    assertThat(new String(line, UTF_8)).isEqualTo(expectedField + "\t7\n");

    Row decoded = new TextCopyRow(line, new TypeCategory[] {category, TypeCategory.INTEGER});
    assertThat(decoded.values()).isEqualTo(values);
    assertThat(decoded.get(1)).isEqualTo(7L);
  }
}
