package dev.spoor.jdbc.definition;

import static java.util.stream.Collectors.joining;

import java.util.List;

/**
 * One token of SQL text.
 *
 * @param text the value of a literal or a name, without quotes and escapes
 * @param raw the token as written, with a leading space if white space or a comment preceded it
 */
public record SqlToken(Type type, String text, String raw) {
  public enum Type {
    WORD,
    QUOTED_NAME,
    STRING,
    NUMBER,
    /** A hexadecimal literal, whose text is its digits. */
    BYTES,
    /** A bit literal, whose text is its digits. */
    BITS,
    SYMBOL
  }

  /** Whether this is the keyword or symbol {@code keyword}, in any letter case. */
  public boolean matches(String keyword) {
    return (type == Type.WORD || type == Type.SYMBOL) && text.equalsIgnoreCase(keyword);
  }

  public boolean isName() {
    return type == Type.WORD || type == Type.QUOTED_NAME;
  }

  /** Returns the SQL text of {@code tokens}, without comments. */
  public static String joinTokens(List<SqlToken> tokens) {
    return tokens.stream().map(SqlToken::raw).collect(joining()).strip();
  }
}
