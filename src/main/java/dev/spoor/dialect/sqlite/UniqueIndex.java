package dev.spoor.dialect.sqlite;

import static dev.spoor.dialect.Catalogs.queryGroups;
import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A unique index, through which {@code REPLACE} can delete a row.
 *
 * @param where the condition of a partial index, or empty
 */
record UniqueIndex(boolean primary, List<Term> terms, String where) {
  /** A column's name, or an expression. */
  record Term(String text, boolean isColumn, String collation) {
    boolean readsColumn(String column) {
      return isColumn ? text.equalsIgnoreCase(column) : containsIdentifier(text, column);
    }
  }

  private static final Pattern TOKEN =
      Pattern.compile(
          "(?s)(?:'[^']*+')++|(?:\"[^\"]*+\")++|(?:`[^`]*+`)++|\\[[^]]*+]|--[^\\n]*+|/\\*.*?(?:\\*/|$)|[\\w$\\P{ASCII}]++|.");

  private record TermRow(
      String table, boolean primary, String sql, @Nullable String column, String collation) {}

  static Map<String, List<UniqueIndex>> readByTable(JdbcSession session) {
    String query =
        """
        select i.name, t.name, i.origin = 'pk', ifnull(d.sql, ''), x.name, x.coll
        from sqlite_master t join pragma_index_list(t.name) i join pragma_index_xinfo(i.name) x
        left join sqlite_master d on d.name = i.name and d.type = 'index'
        where t.type = 'table' and t.rootpage > 0 and i.`unique` and x.key order by t.name, i.name, x.seqno""";
    JdbcSession.RowMapper<TermRow> mapper =
        row ->
            new TermRow(
                row.getString(2),
                row.getBoolean(3),
                row.getString(4),
                row.getString(5),
                row.getString(6));
    Map<String, List<UniqueIndex>> indexes = new HashMap<>();
    for (List<TermRow> rows :
        new TreeMap<>(queryGroups(session, SqlFragment.of(query), mapper)).values()) {
      indexes
          .computeIfAbsent(rows.get(0).table(), unused -> new ArrayList<>())
          .add(parseIndex(rows));
    }
    return indexes;
  }

  private static UniqueIndex parseIndex(List<TermRow> rows) {
    List<String> segments = splitDefinition(rows.get(0).sql());
    List<Term> terms = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      String column = rows.get(i).column();
      String text =
          column != null ? column : segments.get(i).replaceFirst("(?i)\\s(asc|desc)$", "");
      terms.add(new Term(text, column != null, rows.get(i).collation()));
    }
    String where = segments.get(segments.size() - 1).replaceFirst("(?i)^where", "").strip();
    return new UniqueIndex(rows.get(0).primary(), terms, where);
  }

  /** Returns the {@code tableColumns} that the terms read. */
  private List<String> listTermColumns(List<String> tableColumns) {
    return tableColumns.stream()
        .filter(column -> terms.stream().anyMatch(term -> term.readsColumn(column)))
        .toList();
  }

  /** Returns the columns that the terms and the {@code where} condition read. */
  List<String> listConflictColumns(Table table) {
    List<String> tableColumns = Column.listNames(table.columns());
    return Stream.concat(
            listTermColumns(tableColumns).stream(),
            tableColumns.stream().filter(column -> containsIdentifier(where, column)))
        .toList();
  }

  private static boolean containsIdentifier(String sql, String identifier) {
    return listTokens(sql).stream().anyMatch(identifier::equalsIgnoreCase);
  }

  /** Returns the tokens of {@code sql} other than white space, without their quotes. */
  static List<String> listTokens(String sql) {
    return TOKEN
        .matcher(sql)
        .results()
        .map(MatchResult::group)
        .filter(token -> !token.isBlank())
        .map(UniqueIndex::unquote)
        .toList();
  }

  private static String unquote(String token) {
    String quote = token.substring(0, 1);
    return token.length() > 1 && "\"`[".contains(quote)
        ? token
            .substring(1, token.length() - 1)
            .replace(quote.equals("[") ? "]]" : quote + quote, quote)
        : token;
  }

  /** Turns {@code main.seat.line} into {@code line}, which {@link ColumnFallback} can resolve. */
  private static String removeQualifiers(String sql) {
    List<String> output = new ArrayList<>();
    int previousIndex = -1;
    for (Matcher tokens = TOKEN.matcher(sql); tokens.find(); ) {
      String token = tokens.group();
      if (token.equals(".")
          && previousIndex >= 0
          && isQualifier(output.get(previousIndex), sql.substring(tokens.end()))) {
        output.subList(previousIndex, output.size()).clear();
        output.add(" ");
        previousIndex = -1;
      } else {
        previousIndex = token.isBlank() ? previousIndex : output.size();
        output.add(token);
      }
    }
    return String.join("", output).strip();
  }

  /** False if the dot between {@code token} and {@code remainder} is a decimal point. */
  private static boolean isQualifier(String token, String remainder) {
    return !token.matches("\\d.*") && !remainder.matches("(?s)\\d.*");
  }

  Table.UniqueKey toUniqueKey(List<String> tableColumns) {
    return new Table.UniqueKey(
        listTermColumns(tableColumns), where.isEmpty() && terms.stream().allMatch(Term::isColumn));
  }

  /** Returns a trigger condition that matches the rows which conflict with the new row. */
  String buildConflictCondition(JdbcSession session, Table table) {
    return terms.stream()
            .map(term -> buildConflictCondition(session, table, term))
            .collect(joining(" and "))
        + (where.isEmpty() ? "" : " and (" + removeQualifiers(where) + ")");
  }

  private String buildConflictCondition(JdbcSession session, Table table, Term term) {
    String collate = " collate " + session.quote(term.collation());
    if (term.isColumn()) {
      return session.quote(term.text())
          + " = "
          + buildNewValue(session, table, term.text())
          + collate;
    }
    String row =
        listTermColumns(Column.listNames(table.columns())).stream()
            .map(c -> buildNewValue(session, table, c) + " as " + session.quote(c))
            .collect(joining(", "));
    return "(%1$s) = (select %1$s from (select %2$s))%3$s"
        .formatted(term.text(), row.isEmpty() ? "1" : row, collate);
  }

  /** REPLACE substitutes the default for a null in a NOT NULL column after the trigger has run. */
  private static String buildNewValue(JdbcSession session, Table table, String column) {
    String value = "new." + session.quote(column);
    String defaultValue =
        session.queryString(
            "select dflt_value from pragma_table_xinfo(?) where name = ? and `notnull`",
            table.name().table(),
            column);
    return defaultValue.matches("'.*'|-?[\\d.]+")
        ? "ifnull(" + value + ", " + defaultValue + ")"
        : value;
  }

  /**
   * Splits a {@code CREATE INDEX} or {@code CREATE TABLE} into its terms, followed by the text
   * after the term list.
   */
  static List<String> splitDefinition(String sql) {
    List<String> segments = new ArrayList<>();
    StringBuilder segment = new StringBuilder();
    int depth = 0;
    boolean afterTerms = false;
    for (Matcher tokens = TOKEN.matcher(sql); tokens.find(); ) {
      String token = tokens.group();
      if (!afterTerms && depth == 1 && (token.equals(",") || token.equals(")"))) {
        segments.add(segment.toString().strip());
        segment.setLength(0);
        afterTerms = token.equals(")");
      } else if (depth > 0) {
        segment.append(token.startsWith("--") || token.startsWith("/*") ? " " : token);
      }
      depth += afterTerms ? 0 : token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
    }
    segments.add(segment.toString().strip());
    return segments;
  }
}
