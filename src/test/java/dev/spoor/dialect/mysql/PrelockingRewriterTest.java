package dev.spoor.dialect.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrelockingRewriterTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "select id from cdc_event_main where id > ?",
        "delete from cdc_event_main where id between ? and ?",
        "update spoor_queues set mark = ' where ' where (select count(*) from cdc_event_main) = 1",
        "insert into cdc_event_main (table_name, pk) values (?, ' where ')"
      })
  void shouldNameFunctionOutsideStringsInEachStatementOnQueue(String sql) {
    assertThat(PrelockingRewriter.rewriteSql(sql).replaceAll("'[^']*'", ""))
        .containsOnlyOnce("sys.version_major()");
  }
}
