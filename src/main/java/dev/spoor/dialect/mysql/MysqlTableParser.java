package dev.spoor.dialect.mysql;

import static dev.spoor.jdbc.definition.SqlToken.joinTokens;

import dev.spoor.jdbc.definition.CreateTableParser;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import dev.spoor.jdbc.definition.TableDefinition.Index;
import dev.spoor.jdbc.definition.TableDefinition.IndexPart;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Parses the result of {@code SHOW CREATE TABLE}. */
final class MysqlTableParser extends CreateTableParser {
  /** The name of the table option that has the {@code PARTITION BY} clause. */
  static final String PARTITIONING = "partitioning";

  private static final Set<String> CLAUSE_KEYWORDS =
      Set.of(
          "not",
          "null",
          "default",
          "collate",
          "character",
          "check",
          "generated",
          "auto_increment",
          "comment",
          "on",
          "invisible",
          "srid",
          "without");

  /** The other types carry over when the table is created. */
  private static final String TEXT_TYPES = "(?i)(var)?char|\\w*text|json|uuid|inet[46]";

  private static final Set<String> CARRIED_OPTIONS =
      Set.of(
          "row_format",
          "key_block_size",
          "stats_persistent",
          "stats_auto_recalc",
          "stats_sample_pages");

  private BigInteger nextKey = BigInteger.ONE;

  MysqlTableParser(TableName table) {
    super(table, CLAUSE_KEYWORDS);
  }

  BigInteger getNextKey() {
    return nextKey;
  }

  @Override
  protected boolean isColumn(TokenReader element) {
    return element.peekToken().type() == SqlToken.Type.QUOTED_NAME;
  }

  @Override
  protected void parseType(String column, List<SqlToken> tokens) {
    TokenReader type = new TokenReader(tokens);
    String baseName = type.readToken().text().toLowerCase(Locale.ROOT);
    if (baseName.matches(TEXT_TYPES)) {
      definition.addAttribute(Kind.TYPE, column, joinTokens(tokens));
    } else if (baseName.equals("enum")) {
      definition.enumLabels().put(column, type.readNames());
    } else if (baseName.equals("set")) {
      definition.attributes().add(new Attribute(Kind.TYPE, column, "", "its list of members", ""));
    }
  }

  @Override
  protected boolean parseEngineClause(TokenReader clause, List<String> columns, String name) {
    return columns.isEmpty() ? parseIndex(clause) : parseColumnClause(clause, columns.get(0));
  }

  private boolean parseColumnClause(TokenReader clause, String column) {
    if (clause.accept("character", "set") || clause.accept("collate")) {
      // The statement omits inherited collations, so the reader takes them from the catalog.
      clause.readToken();
    } else if (clause.accept("auto_increment")) {
      definition.addAttribute(Kind.GENERATED_KEY, column, "auto_increment");
    } else if (clause.accept("comment")) {
      definition.addAttribute(Kind.COMMENT, column, clause.readToken().text());
    } else if (clause.isNextIn(Set.of("on", "invisible", "srid"))) {
      String previous =
          definition.findAttribute(Kind.COLUMN_OPTION, column).map(Attribute::sql).orElse("");
      definition
          .attributes()
          .removeIf(a -> a.kind() == Kind.COLUMN_OPTION && a.name().equals(column));
      String sql = (previous + " " + readClause(clause)).strip();
      definition
          .attributes()
          .add(
              new Attribute(Kind.COLUMN_OPTION, column, sql, "", "it could change spoor's writes"));
    } else {
      return false;
    }
    return true;
  }

  private boolean parseIndex(TokenReader clause) {
    if (clause.accept("primary", "key")) {
      clause.readUntil(Set.of());
      return true;
    } else if (!clause.isNextIn(Set.of("key", "unique", "fulltext", "spatial", "vector"))) {
      return false;
    }
    boolean unique = clause.accept("unique");
    String method = joinTokens(clause.readUntil(Set.of("key"))).toLowerCase(Locale.ROOT);
    clause.accept("key");
    String name = clause.readToken().text();
    String nativeSql = (method + " " + clause.peekRemainder()).strip();
    clause.readUntil(Set.of("("));
    List<IndexPart> parts = parseIndexParts(clause);
    clause.readUntil(Set.of());
    definition
        .indexes()
        .add(
            new Index(
                name,
                unique,
                parts,
                "",
                nativeSql,
                method.isEmpty() ? "" : "a " + method + " index"));
    return true;
  }

  @Override
  protected void parseTableOptions(TokenReader options) {
    while (options.hasNext()) {
      if (options.accept("auto_increment", "=")) {
        nextKey = new BigInteger(options.readToken().text());
      } else if (options.accept("comment", "=")) {
        definition.addAttribute(Kind.COMMENT, "", options.readToken().text());
      } else if (options.accept("with", "system", "versioning")) {
        definition.omissions().add("system versioning");
      } else if (options.accept("partition", "by")) {
        definition
            .attributes()
            .add(
                new Attribute(
                    Kind.TABLE_OPTION,
                    PARTITIONING,
                    "partition by " + options.peekRemainder(),
                    "",
                    "the source may gain partitions"));
        return;
      } else if (options.isNextIn(CARRIED_OPTIONS)) {
        String option = options.readToken().text().toLowerCase(Locale.ROOT);
        options.accept("=");
        definition.addAttribute(
            Kind.TABLE_OPTION, option, option + " = " + options.readToken().text());
      } else {
        options.readTerm();
      }
    }
  }
}
