package dev.spoor.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.LoadProgress.KeyState;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoadProgressTest {
  @Test
  void shouldDecodeWhatItEncodesWithNewNonce() {
    List<ScanRange> ranges =
        List.of(
            ScanRange.ALL.splitAtKey(new Key("é |", 7L)).get(0),
            ScanRange.startAfter(new Key(3L)).toPhysical().splitAtPage(40).get(1));
    LoadProgress progress = new LoadProgress("f00d", KeyState.DROPPED, 500, ranges);
    assertThat(LoadProgress.decode(progress.encode())).contains(progress);
    assertThat(progress.encode()).isNotEqualTo(progress.encode());
    assertThat(LoadProgress.decode("f00d " + new Key(1L).encode())).isEmpty();
  }

  @Test
  void shouldLocateOnlyIntegerKeysInKeyRanges() {
    List<ScanRange> ranges =
        List.of(
            ScanRange.startAfter(new Key(10L)).splitAtKey(new Key(20.5)).get(0),
            ScanRange.startAfter(new Key(30L)).splitAtKey(new Key("text")).get(0),
            ScanRange.ALL.toPhysical());
    LoadProgress progress = new LoadProgress("f00d", KeyState.PRESENT, 500, ranges);
    assertThat(List.<Object>of(10L, 11L, 20L, 21L, 30L, 31L, "a"))
        .filteredOn(value -> progress.isRemaining(new Key(value)))
        .containsExactly(11L, 20L, 31L);
  }
}
