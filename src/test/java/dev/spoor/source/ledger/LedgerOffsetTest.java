package dev.spoor.source.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Offset;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LedgerOffsetTest {
  @ParameterizedTest
  @CsvSource({
    "12:3:45:1700000000000:9, 12, 3, 45, 1700000000000, 9",
    "1:2:-3:4:a/b, 1, 2, -3, 4, a/b",
    "0:0:0:0:, 0, 0, 0, 0, ''"
  })
  void shouldRoundTripStoredText(
      String text,
      long cursor,
      long tableId,
      long rowid,
      long updatedMillis,
      String schemaVersion) {
    LedgerOffset expected = new LedgerOffset(cursor, tableId, rowid, updatedMillis, schemaVersion);
    assertThat(LedgerOffset.parse(new Offset(1, text))).contains(expected);
    assertThat(expected.format()).isEqualTo(text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "42/ab;6;1,9,2,5", "0123456789abcdefghijklmnopqrstuv"})
  void shouldIgnoreOffsetsOfOtherSources(String text) {
    assertThat(LedgerOffset.parse(new Offset(1, text))).isEmpty();
  }
}
