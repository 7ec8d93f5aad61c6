package dev.spoor.model;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.Writer;

/**
 * Hashes JSON values token by token. The order of names, whitespace, escapes and trailing zeros do
 * not count.
 */
public final class JsonDigest {
  private JsonDigest() {}

  /**
   * Returns the hash of the value in {@code json}, or throws {@link ValueConversionException} if
   * that is invalid.
   */
  public static long hashJson(String json) {
    try (JsonParser parser = Json.createParser(json)) {
      parser.nextToken();
      return hashValue(parser);
    } catch (IOException | NumberFormatException e) {
      throw JsonScanner.createSyntaxError();
    }
  }

  /** Returns the hash of the JSON string whose content is {@code text}. */
  public static long hashString(String text) {
    TextHasher hasher = new TextHasher();
    text.chars().forEach(hasher::write);
    return hasher.hash;
  }

  /** Reads from the current token to the end of its value, and holds one token in memory. */
  public static long hashValue(JsonParser parser) throws IOException {
    long hash = 0;
    switch (parser.currentToken()) {
      case START_ARRAY -> {
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          hash = hashParts(hash, hashValue(parser));
        }
        return hashParts("[", hash);
      }
      case START_OBJECT -> {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          parser.nextToken();
          hash += hashParts(name, hashValue(parser));
        }
        return hashParts("{", hash);
      }
      case VALUE_STRING -> {
        TextHasher hasher = new TextHasher();
        parser.getText(hasher);
        return hasher.hash;
      }
      default -> {
        return hashParts(JsonScanner.formatLiteral(parser));
      }
    }
  }

  private static long hashParts(Object... parts) {
    return RowCodec.computeDigest(parts);
  }

  /**
   * The 64-bit FNV-1a hash of characters, which does not depend on how they are split into writes.
   */
  private static final class TextHasher extends Writer {
    private long hash = 0xcbf29ce484222325L;

    @Override
    public void write(int character) {
      hash = (hash ^ character) * 0x100000001b3L;
    }

    @Override
    public void write(char[] characters, int offset, int length) {
      for (int i = offset; i < offset + length; i++) {
        write(characters[i]);
      }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
