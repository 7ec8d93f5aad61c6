package dev.spoor.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonScannerTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "-0",
        "1.50",
        "[]",
        "{}",
        "{\"b\": [1e3, 0.00, -0.0, 100.0, 123456789012345678901, {}], \"\\u0061\": \"\\n\\/\", \"B\": true}"
      })
  void shouldCanonicalizeLargeTextLikeSmallText(String json) {
    assertThat(JsonScanner.canonicalize(json + " ".repeat(300_000)))
        .isEqualTo(JsonScanner.canonicalize(json));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "1 2",
        "[1",
        "[1]]",
        "{\"a\":1,\"a\":2}",
        "[{\"a\":1,\"a\":2}]",
        "\"open",
        "\"\\x\"",
        "[NaN]"
      })
  void shouldRejectInvalidText(String json) {
    assertThatThrownBy(() -> JsonScanner.validate(json))
        .isInstanceOf(ValueConversionException.class);
  }

  @Test
  void shouldListNumbersThatAreNoLongs() {
    List<BigDecimal> numbers = new ArrayList<>();
    JsonScanner.forEachDecimal("[1, {\"a\": 1.5}, \"2.5\", 9223372036854775808]", numbers::add);
    assertThat(numbers).map(BigDecimal::toString).containsExactly("1.5", "9223372036854775808");
  }
}
