package dev.spoor.model.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.model.InvalidValue;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The encodings and the malformed messages that the recordings of Debezium's connectors lack. */
class FieldDecoderTest {
  private static final String SCHEMA =
      "{'type':'struct','fields':[{'field':'a','type':'int32'},{'field':'b','type':'string'}]}";

  private final JsonPayloads<StructDecoder> payloads =
      new JsonPayloads<>("the key", (schema, hash) -> StructDecoder.forKey(schema));

  private Object[] readValues(String message) {
    return payloads.readMessage(
        ByteBuffer.wrap(message.replace('\'', '"').getBytes(UTF_8)), StructDecoder::readValues);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          int32  | io.debezium.time.Time           | -1                            | -00:00:00.001
          int64  | io.debezium.time.NanoTime       | 100                           | 00:00:00.0000001
          int64  | io.debezium.time.NanoTimestamp  | -1                            | 1969-12-31 23:59:59.999999999
          int64  | io.debezium.time.MicroTimestamp | 9223372036825200000           | infinity
          int64  | io.debezium.time.Timestamp      | -9223372036832400000          | -infinity
          int32  | io.debezium.time.Date           | -2147472692                   | infinity
          string | io.debezium.time.ZonedTimestamp | '2024-01-01T01:00:00.10+02:00' | 2023-12-31 23:00:00.1+00:00
          struct | io.debezium.data.geometry.Point | {'y':0.5,'x':1}               | {"x":1,"y":0.5}
          int32  | io.debezium.time.Date           | '2024-01-01'                  | invalid
          int64  | none                            | 1.5                           | invalid
          int64  | none                            | 9223372036854775808           | invalid
          bytes  | none                            | 'not base64'                  | invalid
          string | none                            | {'a':[1]}                     | invalid
          struct | io.debezium.data.VariableScaleDecimal | {'scale':2000000000,'value':'AQ=='} | invalid
          """)
  void shouldDecodeValueOrMarkItInvalid(String type, String name, String json, String expected) {
    Object[] values =
        readValues(
            "{'schema':{'type':'struct','fields':[{'field':'a','type':'%s','name':'%s'},{'field':'b','type':'int32'}]},'payload':{'a':%s,'b':7}}"
                .formatted(type, name, json));
    assertThat(
            values[0] instanceof InvalidValue ? "invalid" : ValueFormatter.formatExact(values[0]))
        .isEqualTo(expected);
    assertThat(values[1]).isEqualTo(7L);
  }

  @Test
  void shouldReadAnyOrderAndSpacingWithAndWithoutCachedSchema() {
    for (int round = 0; round < 2; round++) {
      assertThat(readValues("{'schema':" + SCHEMA + ",'payload':{'b':'é','a':1}}"))
          .containsExactly(1L, "é");
      assertThat(readValues("{ 'payload': { 'b': 'x' },\r\n 'schema': " + SCHEMA + " }"))
          .containsExactly(null, "x");
      assertThat(readValues("{'schema':" + SCHEMA + ",'payload':null}")).isNull();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "7",
        "{'a':1}",
        "{'schema':%s,'payload':{'c':1}}",
        "{'schema':%s,'payload':{'a':1",
        "{'schema':%s,'payload':[]}",
        "{'schema':{},'payload':{}}"
      })
  void shouldRejectMalformedMessage(String message) {
    readValues("{'schema':" + SCHEMA + ",'payload':{}}");
    assertThatThrownBy(() -> readValues(message.formatted(SCHEMA)))
        .isInstanceOf(ValueConversionException.class);
  }
}
