package dev.spoor.jdbc;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds names in SQL text. It skips literals and comments, and does not parse the grammar. */
public final class SqlText {
  private static final Pattern LITERAL_OR_COMMENT_OR_NAME =
      Pattern.compile(
          "(?s)'[^']*+'|--[^\\n]*+|/\\*.*?\\*/|((?:\"[^\"]*+\")++|(?:`[^`]*+`)++|[\\p{L}_][\\p{L}\\p{N}_$]*+)");
  private static final Pattern FUNCTION_CALL =
      Pattern.compile("([\\p{L}_][\\p{L}\\p{N}_$]*+)\\s*+\\(");

  private SqlText() {}

  /** Returns {@code sql} in lower case, with its literals, comments and quoted names emptied. */
  public static String maskQuotedText(String sql) {
    return LITERAL_OR_COMMENT_OR_NAME
        .matcher(sql)
        .replaceAll(
            token ->
                switch (token.group().charAt(0)) {
                  case '\'' -> "''";
                  case '"', '`' -> "_";
                  case '-', '/' -> " ";
                  default -> "$1";
                })
        .toLowerCase(Locale.ROOT);
  }

  /** Lists the keywords and unquoted identifiers of {@code sql}, in lower case. */
  public static Set<String> listNames(String sql) {
    return LITERAL_OR_COMMENT_OR_NAME
        .matcher(sql)
        .results()
        .map(token -> token.group(1))
        .filter(Objects::nonNull)
        .map(name -> unquoteName(name).toLowerCase(Locale.ROOT))
        .collect(toSet());
  }

  /** Lists the names that precede a parenthesis, in lower case. */
  public static List<String> listFunctionNames(String sql) {
    return FUNCTION_CALL
        .matcher(maskQuotedText(sql))
        .results()
        .map(call -> call.group(1))
        .distinct()
        .toList();
  }

  public static String unquoteName(String name) {
    String quote = name.substring(0, 1);
    return quote.equals("\"") || quote.equals("`")
        ? name.substring(1, name.length() - 1).replace(quote + quote, quote)
        : name;
  }
}
