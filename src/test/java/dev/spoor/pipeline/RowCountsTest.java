package dev.spoor.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.model.Batch;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.source.ChangeSet;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowCountsTest {
  /** Each letter is the operation code of one row. */
  @ParameterizedTest
  @CsvSource({"iiud, '', 2, 1, 1", "iiud, iud, 1, 0, 0", "iiu, uu, 1, 0, 0", "d, dd, 0, 0, 0"})
  void shouldSubtractRejectedRows(
      String sent, String rejected, long inserted, long updated, long deleted) {
    RejectedRowCounts rejectedCounts = new RejectedRowCounts();
    parseOperations(rejected)
        .forEach(operation -> rejectedCounts.addRow(StubTable.NAME, operation));

    assertThat(countRows(sent).subtractRejected(rejectedCounts).listCounts())
        .extracting(RowCounts.Count::rowCount)
        .containsExactly(inserted, updated, deleted);
  }

  @Test
  void shouldFormatNotificationWithSortedKeys() {
    ConnectionUri uri = ConnectionUri.parse("postgres://localhost/shop", Path.of("."));
    JobConfig job = JobConfig.forAddresses(uri, uri);

    assertThat(countRows("iiiuud").formatNotification(job, ChangeSet.NONE))
        .isEqualTo(
            """
            {"job":"%s","position":0,"tables":{"item":{"deleted":1,"inserted":3,"updated":2}}}"""
                .formatted(job.name()));
  }

  @Test
  void shouldAddRowsOfEarlierPull() {
    var earlier = new PullResult(countRows("iii"), countRows("ii"), 0, true, List.of(), true, 0);
    var later = new PullResult(countRows("ud"), countRows("ud"), 0, true, List.of(), false, 0);

    assertThat(later.addEarlier(earlier).writtenRows()).hasToString("3 rows written, 1 deleted");
  }

  @Test
  void shouldSummarizeCounts() {
    assertThat(countRows("iiud")).hasToString("3 rows written, 1 deleted");
  }

  private static RowCounts countRows(String codes) {
    RowCounts counts = new RowCounts();
    for (Operation operation : parseOperations(codes)) {
      counts.addBatch(
          new Batch(StubTable.NAME, operation, List.of("id"), List.of(new Key(1L)), null));
    }
    return counts;
  }

  private static List<Operation> parseOperations(String codes) {
    return codes
        .chars()
        .mapToObj(
            code ->
                code == 'i' ? Operation.INSERT : code == 'u' ? Operation.UPDATE : Operation.DELETE)
        .toList();
  }
}
