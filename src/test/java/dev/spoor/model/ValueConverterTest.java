package dev.spoor.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueConverterTest {
  private static final ColumnType ANY = ColumnType.of(TypeCategory.ANY);

  @Property(tries = 300, seed = "1")
  void shouldRoundTripDoubleThroughDecimal(@ForAll long bits) {
    double value = Double.longBitsToDouble(bits * 0x9E3779B97F4A7C15L);
    assertThat(
            ValueConverter.convertValue(
                ValueConverter.convertValue(value, ANY, ColumnType.of(TypeCategory.DECIMAL)),
                ANY,
                ColumnType.of(TypeCategory.DOUBLE)))
        .isEqualTo(value + 0.0);
  }

  @Property(tries = 2000, seed = "3")
  void shouldRoundTripShortDecimalThroughDouble(@ForAll long bits, @ForAll byte scale) {
    BigDecimal value =
        BigDecimal.valueOf(bits * 0x9E3779B97F4A7C15L % 1_000_000_000_000_000L, scale % 30);
    assertThat(
            ValueConverter.toNumber(
                ValueConverter.convertValue(value, ANY, ColumnType.of(TypeCategory.DOUBLE)),
                ANY,
                ANY))
        .isEqualByComparingTo(value);
  }

  @Property(tries = 300, seed = "2")
  void shouldRoundTripEncodedKey(
      @ForAll long number,
      @ForAll byte[] bytes,
      @ForAll BigDecimal decimal,
      @ForAll float floatValue) {
    Key key = new Key(number, bytes, decimal, floatValue, null, true, "é\0");
    assertThat(Key.decode(key.encode())).isEqualTo(key);
  }

  @ParameterizedTest
  @CsvSource({
    "2020-01-02T03:04+05:30, INSTANT, 2020-01-01 21:34:00+00:00",
    "2020-01-02 03:04:05.120Z, TIMESTAMP, 2020-01-02 03:04:05.12",
    "2020-01-02 00:00:00, DATE, 2020-01-02",
    "10:00, TIME, 10:00:00",
    "01234567-89ABCDEF0123-456789abcdef, UUID, 01234567-89ab-cdef-0123-456789abcdef",
    "0123456789ABCDEF0123456789abcdef, UUID, 01234567-89ab-cdef-0123-456789abcdef"
  })
  void shouldConvertTextToCanonicalForm(String input, TypeCategory category, String expected) {
    assertThat(ValueConverter.convertValue(input, ANY, ColumnType.of(category)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "007, INTEGER",
    "1.5, INTEGER",
    "9223372036854775808, INTEGER",
    "9007199254740993, DOUBLE",
    "16777217, FLOAT",
    "2, BOOLEAN",
    "2020-01-02 00:00:01, DATE",
    "2021-02-29, DATE",
    "2020-01-02 03:04+01, TIMESTAMP",
    "2020-01-02 03:04:05.1234567, TIMESTAMP",
    "01/02/2020, DATE",
    "01234567--89abcdef0123456789abcdef, UUID",
    "0-123456789abcdef0123456789abcdef, UUID",
    "text, BINARY"
  })
  void shouldRejectInexactConversion(String input, TypeCategory category) {
    assertThatThrownBy(() -> ValueConverter.convertValue(input, ANY, ColumnType.of(category)))
        .isInstanceOf(ValueConversionException.class);
  }
}
