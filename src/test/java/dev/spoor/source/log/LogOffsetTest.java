package dev.spoor.source.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.error.CorruptStateException;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.Offset;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogOffsetTest {
  @Test
  void shouldKeepStoredFormat() {
    var offset =
        new LogOffset(
            new LogPosition(10, "a;b 1"),
            30,
            List.of(15L, 20L),
            new LogTransaction(20, 7, 99),
            List.of("x;y,é"));
    var stored = new Offset(3, "log:10;30;15,20;20,7,99;x%3By%2C%C3%A9;a;b 1");

    assertThat(offset.toOffset(3)).isEqualTo(stored);
    assertThat(LogOffset.parse(stored)).contains(offset);
    assertThat(LogOffset.parse(new Offset(0, "log:10;10;;;;")))
        .contains(LogOffset.startAt(new LogPosition(10, "")));
    assertThat(LogOffset.parse(new Offset(3, "12/abc"))).isEmpty();
    assertThatThrownBy(() -> LogOffset.parse(new Offset(3, "log:10")))
        .isInstanceOf(CorruptStateException.class);
  }
}
