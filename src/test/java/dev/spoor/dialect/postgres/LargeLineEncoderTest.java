package dev.spoor.dialect.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Row;
import org.junit.jupiter.api.Test;

class LargeLineEncoderTest {
  @Test
  void shouldEncodeLikeSmallRows() {
    Object[] values = {
      1L,
      null,
      "a\\b\tc\nd\re\b\u20ac",
      new byte[] {0, -1, 92},
      "",
      "a" + "\ud83d\ude00".repeat(140_000)
    };

    assertThat(LargeLineEncoder.encodeLine(values))
        .isEqualTo(TextCopyRow.encodeLine(Row.of(values)));
  }
}
