package dev.spoor.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonDigestTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {"a": 1, "b": [1.50, "é"]} | {"b":[1.5,"\\u00e9"],"a":1} | true
      {"a": 1, "b": 2}           | {"a": 2, "b": 1}             | false
      [1, 2]                     | [2, 1]                       | false
      [[1], 2]                   | [[1, 2]]                     | false
      []                         | {}                           | false
      "1"                        | 1                            | false
      "null"                     | null                         | false
      """)
  void shouldHashOnlyEqualValuesAlike(String first, String second, boolean expected) {
    assertThat(JsonDigest.hashJson(first) == JsonDigest.hashJson(second)).isEqualTo(expected);
  }

  @Test
  void shouldHashLongTextLikeItsJsonString() {
    String text = "a\"\n😀".repeat(50_000);

    assertThat(JsonDigest.hashString(text)).isEqualTo(JsonDigest.hashJson(Json.write(text)));
  }
}
