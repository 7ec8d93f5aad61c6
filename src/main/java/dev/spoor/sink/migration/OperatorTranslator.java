package dev.spoor.sink.migration;

import dev.spoor.jdbc.definition.PortableFunction;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.math.BigDecimal;
import java.util.List;
import org.apache.commons.lang3.math.NumberUtils;

/** Applies operators and functions to terms, for the types on which all engines agree. */
final class OperatorTranslator {
  private final Engines engines;
  private boolean comparesText;

  OperatorTranslator(Engines engines) {
    this.engines = engines;
  }

  /** Whether an expression so far requires two texts to be equal, which a collation decides. */
  boolean comparesText() {
    return comparesText;
  }

  Term translateCall(String name, List<Term> arguments) {
    PortableFunction function =
        engines
            .source()
            .findFunction(name)
            .filter(unused -> !arguments.isEmpty())
            .orElseThrow(() -> createError(name + "()"));
    Term first = arguments.get(0);
    boolean onText =
        arguments.stream().allMatch(argument -> argument.category() == TypeCategory.TEXT);
    boolean unary = arguments.size() == 1;
    TypeCategory result =
        switch (function) {
          case CHARACTER_LENGTH, OCTET_LENGTH ->
              unary && (onText || first.category() == TypeCategory.BINARY)
                  ? TypeCategory.INTEGER
                  : null;
          case LOWER, UPPER, TRIM -> unary && onText ? TypeCategory.TEXT : null;
          case CONCAT -> onText ? TypeCategory.TEXT : null;
          case ABS -> first.category().isNumber() ? first.category() : null;
          case COALESCE, NULLIF -> first.category();
          case CURRENT_TIME, CURRENT_TIME_UTC, GENERATE_UUID -> null;
        };
    if (result == null) {
      throw createError(name + "() with these arguments");
    }
    List<String> sql =
        arguments.stream().map(term -> unary ? term.sql() : convertTerm(term, first)).toList();
    return new Term(result, engines.getSyntax().buildCall(function, sql));
  }

  Term translateOperator(String operator, List<Term> operands) {
    Term left = operands.isEmpty() ? new Term(TypeCategory.OTHER, "") : operands.get(0);
    String condition =
        switch (operator) {
          case "not" -> "not " + toCondition(left);
          case "and", "or" ->
              toCondition(left) + " " + operator + " " + toCondition(operands.get(1));
          case "is null", "is not null" -> left.sql() + " " + operator;
          case "=", "<>", "<", "<=", ">", ">=", "in" -> translateComparison(operator, operands);
          case "like" -> translateLike(left, operands.get(1));
          default -> "";
        };
    if (!condition.isEmpty()) {
      return new Term(TypeCategory.BOOLEAN, "(" + condition + ")");
    }
    return switch (operator) {
      case "||" -> translateCall(operator, operands);
      case "array" -> throw createError("an array");
      default ->
          translateArithmetic(
              operator.replace("mod", "%"), toNumber(left), toNumber(operands.get(1)));
    };
  }

  private String translateComparison(String operator, List<Term> operands) {
    Term model =
        operands.stream()
            .filter(term -> term.literal() == null)
            .findFirst()
            .orElse(operands.get(0));
    if (model.category() == TypeCategory.TEXT && !operator.matches("=|<>|in")) {
      throw new UntranslatableException("the order of text depends on the collation");
    }
    comparesText |= model.category() == TypeCategory.TEXT && !operator.equals("<>");
    List<String> sql = operands.stream().map(term -> convertTerm(term, model)).toList();
    return operator.equals("in")
        ? sql.get(0) + " in (" + String.join(", ", sql.subList(1, sql.size())) + ")"
        : sql.get(0) + " " + operator + " " + sql.get(1);
  }

  private static String translateLike(Term value, Term pattern) {
    if (value.category() != TypeCategory.TEXT
        || !(pattern.literal() instanceof String text)
        || !text.matches("[ -~&&[^a-zA-Z\\\\]]*")) {
      throw new UntranslatableException("the engines differ in whether LIKE ignores letter case");
    }
    return value.sql() + " like " + pattern.sql();
  }

  private Term translateArithmetic(String operator, Term left, Term right) {
    boolean integral =
        left.category() == TypeCategory.INTEGER && right.category() == TypeCategory.INTEGER;
    if (!integral
        && (operator.equals("%")
            || !engines.source().enforcesTypes()
            || !engines.getTarget().enforcesTypes())) {
      throw new UntranslatableException("the engines round this arithmetic differently");
    }
    return new Term(
        integral ? TypeCategory.INTEGER : TypeCategory.DECIMAL,
        "(" + left.sql() + " " + operator + " " + right.sql() + ")");
  }

  /** Returns {@code term} as SQL that has the type of {@code model}. */
  String convertTerm(Term term, Term model) {
    TypeCategory category = model.category();
    if (term.category() == TypeCategory.ANY
        || (term.category() == category && category != TypeCategory.OTHER)
        || (term.category().isNumber() && category.isNumber())) {
      return term.sql();
    } else if (term.literal() instanceof String text
        && model.type() != null
        && category.isNumber()
        && NumberUtils.isParsable(text)) {
      // Each engine converts a quoted number to the type of the column that it is compared with.
      return new BigDecimal(text).toPlainString();
    } else if (term.literal() != null && category == TypeCategory.BOOLEAN) {
      return engines.buildLiteral(term.literal(), ColumnType.of(category));
    } else if (term.literal() instanceof String && category.isTemporal() && model.type() != null) {
      return engines.buildLiteral(term.literal(), model.type());
    } else if (term.category() == TypeCategory.BOOLEAN && category.isNumber()) {
      return toNumber(term).sql();
    }
    throw new UntranslatableException("the engines convert or compare these types differently");
  }

  static Term toNumber(Term term) {
    if (term.category() == TypeCategory.BOOLEAN) {
      return new Term(
          TypeCategory.INTEGER, "(case " + term.sql() + " when true then 1 when false then 0 end)");
    } else if (!term.category().isNumber()) {
      throw createError("arithmetic on other values than numbers");
    }
    return term;
  }

  static String toCondition(Term term) {
    return term.category() == TypeCategory.BOOLEAN
        ? term.sql()
        : "(" + toNumber(term).sql() + " <> 0)";
  }

  static UntranslatableException createError(String subject) {
    return new UntranslatableException(subject + " has no exact equivalent in the target");
  }
}
