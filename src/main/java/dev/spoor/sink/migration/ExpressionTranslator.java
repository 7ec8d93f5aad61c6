package dev.spoor.sink.migration;

import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import dev.spoor.sink.migration.ExpressionParser.Node;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * Translates the expressions of one object. An operator is translated only for the types of
 * operands on which all engines agree; anything else throws {@link UntranslatableException}.
 */
final class ExpressionTranslator {
  private final Engines engines;
  private final MigratedTable table;
  private final Set<Column> usedColumns = new LinkedHashSet<>();
  private final OperatorTranslator operators;

  ExpressionTranslator(Engines engines, MigratedTable table) {
    this.engines = engines;
    this.table = table;
    this.operators = new OperatorTranslator(engines);
  }

  /** Returns the source's columns in the expressions so far. */
  Set<Column> getUsedColumns() {
    return usedColumns;
  }

  boolean comparesText() {
    return operators.comparesText();
  }

  /** Returns the target's column for {@code sourceColumn}, and records its use. */
  Column useColumn(String sourceColumn) {
    Column column = table.getTargetColumn(sourceColumn);
    usedColumns.add(table.getSourceColumn(sourceColumn));
    return column;
  }

  /** Replaces the column names in {@code sql}, for a target of the same engine. */
  String renameColumns(String sql) {
    List<SqlToken> tokens = new ArrayList<>(engines.source().getLexer().splitTokens(sql));
    for (int i = 0; i < tokens.size(); i++) {
      SqlToken token = tokens.get(i);
      boolean followsKeyword =
          i > 0 && Stream.of("::", "collate", "using").anyMatch(tokens.get(i - 1)::matches);
      boolean isCall =
          token.type() == SqlToken.Type.WORD
              && i + 1 < tokens.size()
              && tokens.get(i + 1).matches("(");
      if (token.isName()
          && !followsKeyword
          && !isCall
          && table.mapping().table().findColumn(token.text()).isPresent()) {
        String name = useColumn(token.text()).name();
        if (!name.equalsIgnoreCase(token.text())
            || !name.equals(table.getSourceColumn(token.text()).name())) {
          tokens.set(i, new SqlToken(token.type(), name, " " + engines.session().quote(name)));
        }
      }
    }
    return SqlToken.joinTokens(tokens);
  }

  String translateCondition(String sql) {
    return findNativeSql(sql)
        .orElseGet(() -> OperatorTranslator.toCondition(translateNode(parseSql(sql))));
  }

  String translateValue(String sql) {
    return findNativeSql(sql).orElseGet(() -> translateNode(parseSql(sql)).sql());
  }

  /** Translates the default or the generating expression of {@code sourceColumn}. */
  String translateAssignment(String sql, String sourceColumn) {
    ColumnType type = useColumn(sourceColumn).type();
    // MySQL takes the default of a column without a length only as an expression.
    boolean unbounded =
        type.size() == 0
            && Set.of(TypeCategory.TEXT, TypeCategory.BINARY, TypeCategory.JSON)
                .contains(type.category());
    Optional<String> nativeSql = findNativeSql(sql);
    if (nativeSql.isPresent()) {
      return unbounded && sql.startsWith("'") ? "(" + nativeSql.get() + ")" : nativeSql.get();
    }
    Node node = parseSql(sql);
    Optional<String> generated =
        new DefaultFunctions(engines, table.getSourceColumn(sourceColumn).type(), type)
            .translateCall(node);
    if (generated.isPresent()) {
      return "(" + generated.get() + ")";
    }
    Term term = translateNode(node);
    if (term.literal() != null) {
      String literal =
          engines.buildLiteral(
              toColumnValue(term.literal(), table.getSourceColumn(sourceColumn)), type);
      return unbounded ? "(" + literal + ")" : literal;
    }
    return "(" + operators.convertTerm(term, translateColumn(sourceColumn)) + ")";
  }

  /** A catalog prints some numbers and bytes as strings. */
  private static Object toColumnValue(Object literal, Column column) {
    if (literal instanceof String text
        && column.getCategory().isNumber()
        && NumberUtils.isParsable(text)) {
      return new BigDecimal(text);
    } else if (column.getCategory() == TypeCategory.BITS && literal instanceof byte[] bytes) {
      byte[] padded = new byte[Math.max(bytes.length, (column.type().size() + 7) / 8)];
      System.arraycopy(bytes, 0, padded, padded.length - bytes.length, bytes.length);
      return padded;
    }
    return literal;
  }

  private Optional<String> findNativeSql(String sql) {
    return Optional.of(sql)
        .filter(unused -> engines.areAlike())
        .map(this::renameColumns)
        .filter(
            unused ->
                usedColumns.stream().noneMatch(column -> table.hasDeclaredType(column.name())));
  }

  private Node parseSql(String sql) {
    return ExpressionParser.parseExpression(engines.source().getLexer(), sql);
  }

  private Term translateNode(Node node) {
    String text = node.text();
    return switch (node.type()) {
      case STRING -> createLiteral(text);
      case NUMBER ->
          createLiteral(
              text.matches("-?\\d{1,18}") ? (Object) Long.valueOf(text) : new BigDecimal(text));
      case BYTES -> createLiteral(HexFormat.of().parseHex(padDigits(text)));
      case BITS ->
          createLiteral(
              HexFormat.of().parseHex(padDigits(new BigInteger("0" + text, 2).toString(16))));
      case WORD, QUOTED_NAME -> translateName(node);
      case CAST -> translateCast(text, translateNode(node.operands().get(0)));
      case CALL ->
          operators.translateCall(text, node.operands().stream().map(this::translateNode).toList());
      case OPERATOR ->
          operators.translateOperator(
              text, node.operands().stream().map(this::translateNode).toList());
    };
  }

  private static String padDigits(String hex) {
    return hex.length() % 2 == 0 ? hex : "0" + hex;
  }

  private Term createLiteral(Object value) {
    return new Term(
        ColumnType.inferFromValue(value).category(), engines.buildLiteral(value), value, null);
  }

  private Term translateName(Node node) {
    if (node.type() == Node.Type.WORD && node.text().equalsIgnoreCase("null")) {
      return new Term(TypeCategory.ANY, "null");
    } else if (node.type() == Node.Type.WORD && node.text().matches("(?i)true|false")) {
      return createLiteral(Boolean.valueOf(node.text()));
    } else if (table.mapping().table().findColumn(node.text()).isPresent()) {
      return translateColumn(node.text());
    } else if (node.type() == Node.Type.QUOTED_NAME) {
      // SQLite reads a quoted name that is no column as a string.
      return createLiteral(node.text());
    }
    throw OperatorTranslator.createError(node.text());
  }

  private Term translateColumn(String name) {
    Column column = useColumn(name);
    TypeCategory from = normalizeCategory(table.getSourceColumn(name).getCategory());
    TypeCategory to = normalizeCategory(column.getCategory());
    String sql = engines.session().quote(column.name());
    if (from == TypeCategory.BOOLEAN && to == TypeCategory.INTEGER) {
      return new Term(from, "(" + sql + " <> 0)");
    } else if (from == TypeCategory.DECIMAL
        && to == TypeCategory.TEXT
        && !engines.getTarget().enforcesTypes()) {
      return new Term(from, "cast(" + sql + " as numeric)");
    }
    boolean keepsMeaning =
        from == to
            || (from.isNumber() && to.isNumber())
            || (from == TypeCategory.INTEGER && to == TypeCategory.BOOLEAN);
    return new Term(keepsMeaning ? to : TypeCategory.OTHER, sql, null, column.type());
  }

  private static TypeCategory normalizeCategory(TypeCategory category) {
    return switch (category) {
      case ENUM -> TypeCategory.TEXT;
      case INSTANT -> TypeCategory.TIMESTAMP;
      case ANY, JSON, ARRAY, BITS, UUID -> TypeCategory.OTHER;
      default -> category;
    };
  }

  /** Omits a cast that cannot change the value. PostgreSQL prints one for each implicit cast. */
  private Term translateCast(String type, Term operand) {
    boolean toNumber = type.matches("numeric|smallint|integer|bigint|real|double precision");
    if (operand.literal() instanceof String text && !type.contains("(")) {
      if (type.equals("bytea") && text.matches("\\\\x(\\p{XDigit}{2})*+")) {
        return createLiteral(HexFormat.of().parseHex(text.substring(2)));
      }
      return toNumber && NumberUtils.isParsable(text)
          ? translateNode(new Node(Node.Type.NUMBER, text, List.of()))
          : operand;
    } else if (operand.category() == TypeCategory.BOOLEAN && type.equals("integer")) {
      return OperatorTranslator.toNumber(operand);
    } else if (operand.category() == TypeCategory.ANY
        || (operand.category() == TypeCategory.INTEGER && toNumber)
        || (operand.category().isNumber() && type.matches("numeric|double precision"))
        || (operand.category() == TypeCategory.TEXT && type.matches("text|character varying"))) {
      return operand;
    }
    throw OperatorTranslator.createError("a cast to " + type);
  }
}
