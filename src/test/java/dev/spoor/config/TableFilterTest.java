package dev.spoor.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableFilterTest {
  private static final Map<String, List<String>> TABLES =
      Map.of(
          "item",
          List.of("public.item", "person"),
          "Item",
          List.of(),
          "person",
          List.of("customer"),
          "caf\u00e9",
          List.of());

  @ParameterizedTest
  @CsvSource({
    "item, item",
    "' Item ', Item",
    "PERSON, person",
    "Customer, person",
    "public.item, item",
    "cafe\u0301\u00a0, caf\u00e9",
    "i*m, Item item"
  })
  void shouldPreferExactSourceName(String pattern, String expected) {
    assertThat(String.join(" ", new TableFilter(List.of(pattern)).selectTables(TABLES)))
        .isEqualTo(expected);
  }

  @Test
  void shouldRejectAmbiguousName() {
    assertThatThrownBy(() -> new TableFilter(List.of("ITEM")).selectTables(TABLES))
        .hasMessageContaining("matches Item and item");
  }

  @Test
  void shouldNeedMatchInOnlyOneJob() {
    TableFilter filter = new TableFilter(List.of("person", "tag"));
    assertThat(filter.selectTables(TABLES)).containsExactly("person");
    assertThatThrownBy(filter::checkAllMatched).hasMessageContaining("\"tag\"");
    assertThat(filter.selectTables(Map.of("tag", List.of()))).containsExactly("tag");
    filter.checkAllMatched();
  }
}
