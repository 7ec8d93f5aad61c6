package dev.spoor.error;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorCategoryTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      OTHER | ""          | Fix the cause and run again; no change is lost.
      OTHER | Add a cast. | The server's hint: Add a cast. Fix the cause and run again; no change is lost.
      LOGIN | Add a cast. | Check the user and the password.
      """)
  void shouldUseServerHintUnlessCategoryHasOne(
      ErrorCategory category, String serverHint, String expected) {
    assertThat(category.buildHint(serverHint)).isEqualTo(expected);
  }
}
