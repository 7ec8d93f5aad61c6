package dev.spoor.state.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.error.CorruptStateException;
import dev.spoor.state.sql.Provenance.Retention;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pins the JSON in {@code spoor_tables.shape}. */
class StoredSchemaTest {
  private static final String RELEASED_JSON =
      """
      {"columns":[["id","bigint"],["alias","text"]],"key":["id"],"whole":true}""";
  private static final String CURRENT_JSON =
      """
      {"columns":[["id","bigint"],["alias","text"]],"key":["id"],\
      "provenance":{"markColumn":"deleted_at","origins":{"alias":"name","id":"id"},\
      "retention":"retained","sourceColumns":["id","name"],"whereHash":"abc"},"whole":true}""";

  @Test
  void shouldParseReleasedFormatWithUnknownRetention() {
    StoredSchema schema = StoredSchema.parseJson(RELEASED_JSON);

    assertThat(schema.key()).containsExactly("id");
    assertThat(schema.columns())
        .containsExactly(Map.entry("id", "bigint"), Map.entry("alias", "text"));
    assertThat(schema.requiresFullComparison()).isTrue();
    assertThat(schema.provenance().isRecorded()).isFalse();
    assertThat(schema.provenance().retention()).isEqualTo(Retention.UNKNOWN);
  }

  @Test
  void shouldWriteAndParseCurrentFormat() {
    Provenance provenance =
        new Provenance(
            List.of("id", "name"),
            Map.of("id", "id", "alias", "name"),
            "deleted_at",
            "abc",
            Retention.RETAINED);
    StoredSchema schema = StoredSchema.parseJson(RELEASED_JSON).withProvenance(provenance);

    assertThat(schema.toJson()).isEqualTo(CURRENT_JSON);
    assertThat(StoredSchema.parseJson(CURRENT_JSON)).isEqualTo(schema);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"key\":", "{\"provenance\":{\"retention\":\"other\"}}"})
  void shouldReportCorruptJson(String json) {
    assertThatThrownBy(() -> StoredSchema.parseJson(json))
        .isInstanceOf(CorruptStateException.class);
  }
}
