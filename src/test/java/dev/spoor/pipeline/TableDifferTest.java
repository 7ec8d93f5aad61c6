package dev.spoor.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.context.JobContext;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.sink.SinkReader;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableDifferTest {
  /**
   * A row is written as its id and name. Differences are missing (+), different (~) or extra (-).
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true  | ''       | ''       | ''
          true  | 1a 2b    | 2b 1a    | ''
          true  | 1a 2b    | 1a       | +2b
          true  | 1a       | 1a 2b    | -2b
          true  | 1a 2b    | 1b 2a    | ~1a ~2b
          true  | 1a 2b 3c | 2x 3c 4d | +1a ~2b -4d
          false | 1a       | 1b       | +1a -1b
          false | 1a 1a 1a | 1a       | +1a +1a
          false | 1a       | 1a 1a 1a | -1a -1a
          """)
  void shouldFindDifferences(boolean hasKey, String source, String target, String expected) {
    assertThat(findDifferences(hasKey, parseRows(source), parseRows(target)))
        .containsExactlyInAnyOrder(StringUtils.split(expected));
  }

  @Test
  void shouldMatchMoreRowsThanFitInMemory() {
    List<Row> source = new ArrayList<>();
    List<Row> target = new ArrayList<>();
    String largeValue = "x".repeat(200_000);
    for (long id = 0; id < 100; id++) {
      source.add(new Key(id, "a"));
      target.add(new Key(id, largeValue));
    }
    assertThat(findDifferences(true, source, target))
        .hasSize(100)
        .doesNotHaveDuplicates()
        .allMatch(difference -> difference.startsWith("~"));
  }

  private static List<String> findDifferences(boolean hasKey, List<Row> source, List<Row> target) {
    List<String> differences = new ArrayList<>();
    var handler =
        new TableDiffer.DiffHandler(
            row -> differences.add("+" + row.get(0) + row.get(1)),
            (row, unused) -> differences.add("~" + row.get(0) + row.get(1)),
            row -> differences.add("-" + row.get(0) + row.get(1)));
    try (JobContext context = new JobContext()) {
      TableDiffer differ = new TableDiffer(context, StubTable.create(hasKey), true);
      SinkReader reader = new StubSinkReader(target, TableState.NEW, false);
      assertThat(differ.compareRows("comparing", source::forEach, reader, handler))
          .isEqualTo(source.size());
    }
    return differences;
  }

  private static List<Row> parseRows(String rows) {
    return Stream.of(StringUtils.split(rows))
        .<Row>map(row -> new Key(Long.parseLong(row.substring(0, 1)), row.substring(1)))
        .toList();
  }
}
