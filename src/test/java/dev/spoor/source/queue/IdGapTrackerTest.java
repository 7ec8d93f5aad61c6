package dev.spoor.source.queue;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Key;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class IdGapTrackerTest {
  /** Each step begins, commits or rolls back a transaction that holds one id, or is a pull. */
  @Property(tries = 300, seed = "20270104")
  void shouldReadEveryCommittedEvent(
      @ForAll @Size(200) List<@IntRange(min = 0, max = 99) Integer> steps) {
    IdGapTracker tracker = new IdGapTracker();
    List<Long> openIds = new ArrayList<>();
    TreeSet<Long> committedIds = new TreeSet<>();
    long nextId = 1;
    long nanos = 0;
    for (int step : steps) {
      if (step < 35) {
        openIds.add(nextId++);
      } else if (step < 70 && !openIds.isEmpty()) {
        long id = openIds.remove(step % openIds.size());
        if (step < 62) {
          committedIds.add(id);
        }
      } else {
        nanos += Duration.ofMillis(700).toNanos();
        List<Long> visibleIds = List.copyOf(committedIds);
        // A transaction can commit between the snapshot and the query for open writers.
        if (step % 2 == 0 && !openIds.isEmpty()) {
          committedIds.add(openIds.remove(0));
        }
        IdGapTracker.ScanPlan scanPlan = runPull(tracker, nanos, openIds, visibleIds);
        assertThat(visibleIds)
            .allMatch(
                id ->
                    scanPlan.ranges().stream().anyMatch(range -> range.countOverlap(id, id) == 1));
        visibleIds.forEach(committedIds::remove);
      }
    }
  }

  @Test
  void shouldScanOnlyTheGapOfALongTransaction() {
    IdGapTracker tracker = new IdGapTracker();
    long nanosPerSecond = Duration.ofSeconds(1).toNanos();
    for (long id = 2; id <= 8; id++) {
      runPull(tracker, id * nanosPerSecond, List.of(1L), List.of(id));
    }
    assertThat(runPull(tracker, 9 * nanosPerSecond, List.of(1L), List.of()).ranges())
        .containsExactly(new IdGapTracker.IdRange(0, 2), IdGapTracker.IdRange.after(8));
  }

  private static IdGapTracker.ScanPlan runPull(
      IdGapTracker tracker, long nanos, List<Long> openIds, List<Long> visibleIds) {
    IdGapTracker.ScanPlan scanPlan =
        tracker.planScan(
            nanos, () -> Optional.of(openIds.stream().map(String::valueOf).collect(toSet())));
    tracker.markDelivered(
        scanPlan, consumer -> visibleIds.forEach(id -> consumer.accept(new Key(id, id))));
    return scanPlan;
  }
}
