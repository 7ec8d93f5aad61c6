package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.util.Collections;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.apache.commons.lang3.ArrayUtils;

class RowImageRecordTest {
  @Provide
  Arbitrary<List<String>> createFields() {
    return Arbitraries.strings()
        .withChars("a\\\"(),\t\n\r Né")
        .ofMaxLength(40)
        .injectNull(0.2)
        .list()
        .ofSize(3);
  }

  /** Formats {@code fields} as PostgreSQL's {@code record_out} does. */
  private static String formatRecord(List<String> fields) {
    return fields.stream()
        .map(
            field ->
                field == null
                    ? ""
                    : field.matches("[aNé]+")
                        ? field
                        : '"' + field.replace("\\", "\\\\").replace("\"", "\"\"") + '"')
        .collect(joining(",", "(", ")"));
  }

  @Property(tries = 300, seed = "20270108")
  void shouldReadBothRowsOfUpdate(
      @ForAll("createFields") List<String> before, @ForAll("createFields") List<String> after) {
    List<Column> columns =
        Collections.nCopies(3, Column.of("text", ColumnType.of(TypeCategory.TEXT)));
    String event = "u" + formatRecord(before) + formatRecord(after);
    List<Row> rows =
        new PostgresHistoryTriggerSupport()
            .createDecoder(columns, columns)
            .decodeImages(event.getBytes(UTF_8), 1, 2);
    assertThat(rows.get(0).values()).isEqualTo(before.toArray());
    assertThat(rows.get(1).get(1)).isEqualTo(after.get(1));
    assertThat(rows.get(1).appendValues("u", 7L, null).values())
        .isEqualTo(ArrayUtils.addAll(after.toArray(new Object[0]), "u", 7L, null));
  }
}
