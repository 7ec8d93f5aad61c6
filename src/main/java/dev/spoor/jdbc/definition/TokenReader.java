package dev.spoor.jdbc.definition;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** A cursor over tokens. Past the last token, it returns an empty symbol. */
public final class TokenReader {
  private static final SqlToken END = new SqlToken(SqlToken.Type.SYMBOL, "", "");

  private final List<SqlToken> tokens;
  private int index;

  public TokenReader(List<SqlToken> tokens) {
    this.tokens = tokens;
  }

  public boolean hasNext() {
    return index < tokens.size();
  }

  public SqlToken peekToken() {
    return hasNext() ? tokens.get(index) : END;
  }

  public SqlToken readToken() {
    return hasNext() ? tokens.get(index++) : END;
  }

  /** Consumes {@code keywords} if they are the next tokens. */
  public boolean accept(String... keywords) {
    for (int i = 0; i < keywords.length; i++) {
      if (index + i >= tokens.size() || !tokens.get(index + i).matches(keywords[i])) {
        return false;
      }
    }
    index += keywords.length;
    return true;
  }

  /** Reads one token, or a whole group in parentheses. */
  public List<SqlToken> readTerm() {
    int start = index;
    int depth = 0;
    do {
      SqlToken token = readToken();
      depth += token.matches("(") ? 1 : token.matches(")") ? -1 : 0;
    } while (depth > 0 && hasNext());
    return tokens.subList(start, index);
  }

  /** Returns the content of the next group in parentheses; nothing if no group follows. */
  public List<SqlToken> readGroup() {
    List<SqlToken> group = peekToken().matches("(") ? readTerm() : List.of();
    return group.size() < 2 ? List.of() : group.subList(1, group.size() - 1);
  }

  /** Returns the comma-separated items of the next group in parentheses. */
  public List<TokenReader> readList() {
    TokenReader group = new TokenReader(readGroup());
    List<TokenReader> items = new ArrayList<>();
    while (group.hasNext()) {
      items.add(new TokenReader(group.readUntil(Set.of(","))));
      group.accept(",");
    }
    return items;
  }

  /** Returns the first token's text of each item of the next group in parentheses. */
  public List<String> readNames() {
    return readList().stream().map(item -> item.readToken().text()).toList();
  }

  /** Reads up to the first of the lower-case {@code keywords} that is outside parentheses. */
  public List<SqlToken> readUntil(Set<String> keywords) {
    int start = index;
    while (hasNext() && !isNextIn(keywords)) {
      readTerm();
    }
    return tokens.subList(start, index);
  }

  /** Whether the next token is one of the lower-case {@code keywords}. */
  public boolean isNextIn(Set<String> keywords) {
    String text = peekToken().text().toLowerCase(Locale.ROOT);
    return keywords.contains(text) && peekToken().matches(text);
  }

  /** Returns the remaining tokens as SQL, without consuming them. */
  public String peekRemainder() {
    return SqlToken.joinTokens(tokens.subList(index, tokens.size()));
  }
}
