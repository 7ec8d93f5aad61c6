package dev.spoor.jdbc.definition;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits the SQL that a catalog returns into tokens. Any text can be split. */
public final class SqlLexer {
  private static final String TOKEN_PATTERN =
      """
      (?sx)(?<space>(?:\\s++|%s|/\\*.*?(?:\\*/|\\z))+)
      |[xX]'(?<bytes>\\p{XDigit}*+)'|%s|[bB]'(?<bits>[01]*+)'
      |(?<string>%s)
      |(?<quoted>"(?:[^"]++|"")*+"|`(?:[^`]++|``)*+`%s)
      |(?<number>%s)
      |(?<word>[\\w$[^\\x00-\\x7f]]++)
      |::|<=>|<>|!=|<=|>=|==|\\|\\||!?~~\\*?|->>?|<<|>>|.""";
  private static final String NUMBER = "(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?";
  private static final String VERSION_COMMENT = "/\\*M?!\\d*+|\\*/";
  private static final String ESCAPED_STRING = "'(?:[^'\\\\]++|''|\\\\.)*+'";
  private static final String HEX_NUMBER = "0x(?<hex>\\p{XDigit}++)";
  private static final String STANDARD_STRING = "'(?:[^']++|'')*+'";
  private static final String LINE_COMMENT = "--[^\\n]*+";

  private final Pattern pattern;
  private final boolean backslashEscapes;

  private SqlLexer(String comment, String string, String extraQuoting, String number) {
    this.pattern =
        Pattern.compile(TOKEN_PATTERN.formatted(comment, HEX_NUMBER, string, extraQuoting, number));
    this.backslashEscapes = string.equals(ESCAPED_STRING);
  }

  /** With {@code bracketNames}, {@code [name]} is a quoted name. */
  public static SqlLexer forStandardSql(boolean bracketNames) {
    return new SqlLexer(
        LINE_COMMENT, STANDARD_STRING, bracketNames ? "|\\[[^\\]]*+\\]" : "", NUMBER);
  }

  /** Strings have backslash escapes, and the content of a version comment counts as SQL. */
  public static SqlLexer withBackslashEscapes() {
    return new SqlLexer(VERSION_COMMENT, ESCAPED_STRING, "", NUMBER);
  }

  /**
   * Like {@link #withBackslashEscapes}, for SQL as a client wrote it. It may have line comments,
   * and a name may start with a digit, so a number is a word too.
   */
  public static SqlLexer forMysqlClient() {
    return new SqlLexer(VERSION_COMMENT + "|(?:\\#|--(?=\\s))[^\\n]*+", ESCAPED_STRING, "", "(?!)");
  }

  public TokenReader createReader(String sql) {
    return new TokenReader(splitTokens(sql));
  }

  public List<SqlToken> splitTokens(String sql) {
    List<SqlToken> tokens = new ArrayList<>();
    Matcher matcher = pattern.matcher(sql);
    String space = "";
    while (matcher.find()) {
      if (matcher.group("space") != null) {
        space = " ";
      } else {
        tokens.add(createToken(matcher, space + matcher.group()));
        space = "";
      }
    }
    return tokens;
  }

  private SqlToken createToken(Matcher matcher, String raw) {
    String text = matcher.group();
    if (matcher.group("bytes") != null || matcher.group("hex") != null) {
      return new SqlToken(SqlToken.Type.BYTES, text.substring(2).replace("'", ""), raw);
    } else if (matcher.group("bits") != null) {
      return new SqlToken(SqlToken.Type.BITS, matcher.group("bits"), raw);
    } else if (matcher.group("string") != null) {
      return new SqlToken(SqlToken.Type.STRING, removeQuotes(text, backslashEscapes), raw);
    } else if (matcher.group("quoted") != null) {
      return new SqlToken(SqlToken.Type.QUOTED_NAME, removeQuotes(text, false), raw);
    } else if (matcher.group("number") != null) {
      return new SqlToken(SqlToken.Type.NUMBER, text, raw);
    }
    return new SqlToken(
        matcher.group("word") != null ? SqlToken.Type.WORD : SqlToken.Type.SYMBOL, text, raw);
  }

  private static String removeQuotes(String quoted, boolean backslashEscapes) {
    StringBuilder text = new StringBuilder();
    int end = quoted.length() - 1;
    for (int i = 1; i < end; i++) {
      char character = quoted.charAt(i);
      if (character == quoted.charAt(end)) {
        i++;
      } else if (character == '\\' && backslashEscapes) {
        character = quoted.charAt(++i);
        int escapeIndex = "0nrtbZ".indexOf(character);
        character = escapeIndex < 0 ? character : "\0\n\r\t\b\032".charAt(escapeIndex);
      }
      text.append(character);
    }
    return text.toString();
  }
}
