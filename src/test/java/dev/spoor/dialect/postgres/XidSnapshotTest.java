package dev.spoor.dialect.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.jdbc.log.LogSnapshot.Visibility;
import dev.spoor.jdbc.log.LogTransaction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class XidSnapshotTest {
  private static final long LSN = 100L << 30;

  @ParameterizedTest
  @CsvSource({
    "4294967280, 1, VISIBLE",
    "4294967290, 1, INVISIBLE",
    "4, 1, VISIBLE",
    "5, 1, INVISIBLE",
    "10, 1, INVISIBLE",
    // The last transaction of a job that was idle during three billion others.
    "1294967296, 90000000000, VISIBLE"
  })
  void shouldCompareIdsAcrossWraparound(long xid, long distanceBytes, Visibility expected) {
    XidSnapshot snapshot = XidSnapshot.parse("4294967290:4294967306:4294967290,4294967301", LSN);

    assertThat(snapshot.getVisibility(new LogTransaction(LSN - distanceBytes, xid, 0)))
        .isEqualTo(expected);
  }
}
