package dev.spoor.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;

/** Replaces a source value that cannot be read exactly, such as text that is not valid Unicode. */
public record InvalidValue(String reason) {
  /** Starts the reason of a row that is parked with its whole batch. Targets store it. */
  public static final String UNTRIED_PREFIX = "not yet tried alone; its batch failed: ";

  /**
   * Decodes text that was read from a column with {@code charset}, which may be empty.
   *
   * @return a String, or an InvalidValue whose checksum keeps different keys distinct
   */
  public static Object decodeUtf8(byte[] bytes, String charset) {
    String text = new String(bytes, UTF_8);
    if (text.indexOf('\uFFFD') < 0 || Arrays.equals(text.getBytes(UTF_8), bytes)) {
      return text;
    }
    String checksum = RowCodec.hashText(HexFormat.of().formatHex(bytes));
    return new InvalidValue(
        "the %s has no exact Unicode form (checksum %s). Correct the value in the source"
            .formatted((charset + " text").strip(), checksum));
  }

  @Override
  public String toString() {
    return "(" + reason + ")";
  }
}
