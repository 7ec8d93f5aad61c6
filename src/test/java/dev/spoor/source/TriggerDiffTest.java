package dev.spoor.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.TableName;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TriggerDiffTest {
  /** A trigger is written as {@code name:table:definition}. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      a:t:1       | a:t:1       | {}
      ''          | a:t:1 b:u:1 | {t=[create a], u=[create b]}
      a:t:1 b:t:1 | a:t:1       | {t=[drop b]}
      a:t:1       | a:t:2       | {t=[drop a, create a]}
      a:t:1       | a:u:1       | {u=[drop a, create a]}
      """)
  void shouldGroupStatementsByTable(String installed, String required, String expected) {
    assertThat(compareTriggers(installed, required).groupStatementsByTable()).hasToString(expected);
  }

  @Test
  void shouldListDropsAndTheCreatesOfOneTable() {
    TriggerDiff diff = compareTriggers("a:t:1 b:u:1", "a:t:2 c:u:1");
    assertThat(diff.listDropStatements()).containsExactly("drop a", "drop b");
    assertThat(diff.listCreateStatements(TableName.of("u"))).containsExactly("create c");
  }

  private static TriggerDiff compareTriggers(String installed, String required) {
    return TriggerDiff.compareTriggers(
        parseTriggers(installed, "drop "), parseTriggers(required, "create "));
  }

  private static List<TriggerDefinition> parseTriggers(String text, String sqlPrefix) {
    return Arrays.stream(text.split(" "))
        .filter(trigger -> !trigger.isEmpty())
        .map(trigger -> trigger.split(":"))
        .map(
            fields ->
                new TriggerDefinition(
                    fields[0],
                    TableName.of(fields[1]),
                    fields[2],
                    "",
                    List.of(sqlPrefix + fields[0])))
        .toList();
  }
}
