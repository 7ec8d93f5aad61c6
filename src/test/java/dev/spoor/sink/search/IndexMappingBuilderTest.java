package dev.spoor.sink.search;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Json;
import dev.spoor.model.TypeCategory;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IndexMappingBuilderTest {
  private static JsonNode buildDefinition(TypeCategory category, String overrides) {
    return IndexMappingBuilder.buildDefinition(
        List.of(Column.of("f", ColumnType.of(category))), Json.parse(overrides));
  }

  /** The text is hashed into the index's metadata, so any change rebuilds every index. */
  @Test
  void shouldKeepTextOfDefinition() {
    assertThat(Json.write(buildDefinition(TypeCategory.INTEGER, "{}")))
        .isEqualTo(
            """
            {"mappings":{"dynamic":false,"properties":{"f":{"ignore_malformed":true,"type":"long"}}},\
            "settings":{"index.gc_deletes":"10m","index.mapping.depth.limit":100,\
            "index.mapping.total_fields.limit":1004}}""");
  }

  @ParameterizedTest
  @CsvSource({
    "BOOLEAN, boolean",
    "DECIMAL, double",
    "BINARY, binary",
    "INSTANT, date",
    "ANY, text",
    "UUID, keyword",
    "JSON, object"
  })
  void shouldMapColumnType(TypeCategory category, String expectedType) {
    assertThat(buildDefinition(category, "{}").at("/mappings/properties/f/type").asText())
        .isEqualTo(expectedType);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          INTEGER | {"type": "keyword"} | {"type": "keyword"}
          INTEGER | {"index": false}    | {"type": "long", "ignore_malformed": true, "index": false}
          JSON    | {"type": "object"}  | {"type": "object"}
          JSON    | {"properties": {}}  | {"type": "object", "properties": {}}
          """)
  void shouldMergeFieldOverride(TypeCategory category, String override, String expectedField) {
    String overrides = "{\"mappings\": {\"properties\": {\"f\": %s}}}".formatted(override);
    assertThat(buildDefinition(category, overrides).at("/mappings/properties/f"))
        .isEqualTo(Json.parse(expectedField));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"gc_deletes\": \"1h\"}",
        "{\"index.gc_deletes\": \"1h\"}",
        "{\"index\": {\"gc_deletes\": \"1h\"}}"
      })
  void shouldOverrideSettingInAnyNotation(String settings) {
    JsonNode definition = buildDefinition(TypeCategory.TEXT, "{\"settings\": " + settings + "}");
    assertThat(definition.at("/settings/index.gc_deletes").asText()).isEqualTo("1h");
  }
}
