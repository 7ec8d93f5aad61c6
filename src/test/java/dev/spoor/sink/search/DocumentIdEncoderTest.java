package dev.spoor.sink.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.TypeCategory;
import java.util.Collections;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class DocumentIdEncoderTest {
  private static final String HASH_PATTERN = "sha256:\\p{XDigit}{64}";

  private static DocumentIdEncoder createEncoder(TypeCategory category, int columnCount) {
    return new DocumentIdEncoder(
        Collections.nCopies(columnCount, Column.of("k", ColumnType.of(category))));
  }

  static Stream<Arguments> listReadableKeys() {
    return Stream.of(
        Arguments.of(TypeCategory.INTEGER, new Key(-7L), "-7"),
        Arguments.of(TypeCategory.TEXT, new Key("a/b \"é"), "a/b \"é"),
        Arguments.of(TypeCategory.TEXT, new Key("x".repeat(512)), "x".repeat(512)),
        Arguments.of(TypeCategory.TEXT, new Key("x,y", "z"), "[\"x,y\",\"z\"]"),
        Arguments.of(TypeCategory.BINARY, new Key((Object) new byte[1]), "AA=="),
        Arguments.of(TypeCategory.ANY, new Key(1L), "1"));
  }

  @ParameterizedTest
  @MethodSource("listReadableKeys")
  void shouldEncodeReadableId(TypeCategory category, Key key, String expectedId) {
    assertThat(createEncoder(category, key.values().length).encodeKey(key)).isEqualTo(expectedId);
  }

  static Stream<Arguments> listHashedKeys() {
    return Stream.of(
        Arguments.of(TypeCategory.TEXT, ""),
        Arguments.of(TypeCategory.TEXT, "é".repeat(257)),
        Arguments.of(TypeCategory.TEXT, "sha256:0"),
        Arguments.of(TypeCategory.BINARY, "AA=="),
        Arguments.of(TypeCategory.ANY, "1"),
        Arguments.of(TypeCategory.ANY, new byte[1]));
  }

  @ParameterizedTest
  @MethodSource("listHashedKeys")
  void shouldHashEmptyLongOrAmbiguousKey(TypeCategory category, Object value) {
    assertThat(createEncoder(category, 1).encodeKey(new Key(value))).matches(HASH_PATTERN);
  }

  @Test
  void shouldEncodeOpaqueKeyAsItsId() {
    DocumentIdEncoder encoder = createEncoder(TypeCategory.INTEGER, 2);
    assertThat(encoder.encodeKey(encoder.createOpaqueKey("other"))).isEqualTo("other");
  }
}
