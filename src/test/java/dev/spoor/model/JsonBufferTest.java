package dev.spoor.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;

class JsonBufferTest {
  /** Row hashes cover these bytes, so they are a stored format. */
  @Property(seed = "1", tries = 300)
  void shouldEscapeAsJacksonDoes(
      @ForAll @CharRange(from = 0, to = 0x120) String text, @ForAll long number) {
    byte[] padded = ("\"" + text + "\n").getBytes(UTF_8);
    JsonBuffer buffer = new JsonBuffer();
    buffer.appendQuoted(padded, 1, padded.length - 1);
    buffer.append(number);
    assertThat(buffer.toString())
        .isEqualTo(
            '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"' + number);
  }
}
