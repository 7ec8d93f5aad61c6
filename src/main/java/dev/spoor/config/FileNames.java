package dev.spoor.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.model.RowCodec;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Turns arbitrary names into file names. */
public final class FileNames {
  private static final Pattern UNSAFE_CHARACTER = Pattern.compile("^\\.|[^\\p{L}\\p{M}\\p{N}_. -]");
  private static final int MAX_BYTES = 200;
  private static final int ABBREVIATED_CODE_POINTS = 40;

  private FileNames() {}

  /** Percent-encodes what is not safe in a file name. Different names give different results. */
  public static String encodeName(String name) {
    HexFormat hex = HexFormat.of().withPrefix("%").withUpperCase();
    String encoded =
        UNSAFE_CHARACTER
            .matcher(name)
            .replaceAll(match -> hex.formatHex(match.group().getBytes(UTF_8)));
    return encoded.getBytes(UTF_8).length <= MAX_BYTES
        ? encoded
        : encoded.substring(0, encoded.offsetByCodePoints(0, ABBREVIATED_CODE_POINTS))
            + "~"
            + RowCodec.hashText(name);
  }
}
