package dev.spoor.sink.migration;

import dev.spoor.jdbc.definition.SqlLexer;
import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.jdbc.definition.UntranslatableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Parses the expressions that all engines have in common, and refuses any other. */
final class ExpressionParser {
  /**
   * A node of an expression.
   *
   * @param text a literal's value, a column's name, or in lower case an operator, a function or a
   *     type
   */
  record Node(Type type, String text, List<Node> operands) {
    enum Type {
      /** A column, or a keyword such as {@code null}. */
      WORD,
      QUOTED_NAME,
      STRING,
      NUMBER,
      BYTES,
      BITS,
      CALL,
      CAST,
      OPERATOR
    }

    static Node ofOperator(String operator, Node... operands) {
      return new Node(Type.OPERATOR, operator, List.of(operands));
    }

    Node removeCasts() {
      return type == Type.CAST ? operands.get(0).removeCasts() : this;
    }
  }

  private static final int MAX_TOKEN_COUNT = 5000;
  private static final int MAX_DEPTH = 100;
  private static final Set<String> COMPARISONS =
      Set.of("=", "==", "<>", "!=", "<", "<=", ">", ">=");
  private static final Set<String> TYPE_WORDS =
      Set.of("varying", "precision", "with", "without", "time", "zone");

  private final TokenReader tokens;
  private int depth;

  private ExpressionParser(TokenReader tokens) {
    this.tokens = tokens;
  }

  /** Throws {@link UntranslatableException} if {@code sql} has other syntax. */
  static Node parseExpression(SqlLexer lexer, String sql) {
    List<SqlToken> tokens = lexer.splitTokens(sql);
    if (tokens.size() > MAX_TOKEN_COUNT) {
      throw new UntranslatableException("it has more than " + MAX_TOKEN_COUNT + " tokens");
    }
    ExpressionParser parser = new ExpressionParser(new TokenReader(tokens));
    Node node = parser.parseDisjunction();
    if (parser.tokens.hasNext()) {
      throw createError(parser.tokens.peekToken());
    }
    return node;
  }

  private Node parseDisjunction() {
    if (++depth > MAX_DEPTH) {
      throw new UntranslatableException("it is nested more than " + MAX_DEPTH + " deep");
    }
    Node node = parseBinary(Set.of("or"), () -> parseBinary(Set.of("and"), this::parseNegation));
    depth--;
    return node;
  }

  private Node parseBinary(Set<String> operators, Supplier<Node> operandParser) {
    Node node = operandParser.get();
    while (tokens.isNextIn(operators)) {
      node =
          Node.ofOperator(
              tokens.readToken().text().toLowerCase(Locale.ROOT), node, operandParser.get());
    }
    return node;
  }

  private Node parseNegation() {
    return tokens.accept("not")
        ? Node.ofOperator("not", parseNegation())
        : parsePredicate(parseSum());
  }

  private Node parsePredicate(Node left) {
    if (tokens.accept("is", "null") || tokens.accept("isnull")) {
      return Node.ofOperator("is null", left);
    } else if (tokens.accept("is", "not", "null")
        || tokens.accept("not", "null")
        || tokens.accept("notnull")) {
      return Node.ofOperator("is not null", left);
    } else if (tokens.accept("not")) {
      return Node.ofOperator("not", parsePredicate(left));
    } else if (tokens.accept("in")) {
      expectToken("(");
      return createMembership(left, parseList(")"));
    } else if (tokens.accept("=", "any")) {
      return createMembership(left, parseArray());
    } else if (tokens.accept("<>", "all")) {
      return Node.ofOperator("not", createMembership(left, parseArray()));
    } else if (tokens.accept("between")) {
      Node lowerBound = Node.ofOperator(">=", left, parseSum());
      expectToken("and");
      return Node.ofOperator("and", lowerBound, Node.ofOperator("<=", left, parseSum()));
    } else if (tokens.accept("like") || tokens.accept("~~")) {
      return Node.ofOperator("like", left, parseSum());
    } else if (tokens.accept("!~~")) {
      return Node.ofOperator("not", Node.ofOperator("like", left, parseSum()));
    } else if (tokens.isNextIn(COMPARISONS)) {
      String operator = tokens.readToken().text().replace("==", "=").replace("!=", "<>");
      return Node.ofOperator(operator, left, parseSum());
    }
    return left;
  }

  private static Node createMembership(Node value, List<Node> members) {
    return new Node(
        Node.Type.OPERATOR, "in", Stream.concat(Stream.of(value), members.stream()).toList());
  }

  private List<Node> parseArray() {
    Node array = parseUnary().removeCasts();
    if (array.type() != Node.Type.OPERATOR || !array.text().equals("array")) {
      throw new UntranslatableException("it uses an array");
    }
    return array.operands();
  }

  private Node parseSum() {
    return parseBinary(
        Set.of("+", "-", "||"), () -> parseBinary(Set.of("*", "%", "mod"), this::parseUnary));
  }

  private Node parseUnary() {
    if (tokens.accept("-")) {
      Node operand = parseUnary();
      return operand.type() == Node.Type.NUMBER && !operand.text().startsWith("-")
          ? new Node(Node.Type.NUMBER, "-" + operand.text(), List.of())
          : Node.ofOperator("-", new Node(Node.Type.NUMBER, "0", List.of()), operand);
    } else if (tokens.accept("!")) {
      return Node.ofOperator("not", parseUnary());
    }
    tokens.accept("+");
    Node node = parsePrimary();
    while (tokens.accept("::")) {
      node = new Node(Node.Type.CAST, readTypeName(), List.of(node));
    }
    return tokens.accept("at", "time", "zone")
        ? new Node(Node.Type.CALL, "timezone", List.of(parseUnary(), node))
        : node;
  }

  private String readTypeName() {
    List<SqlToken> name = new ArrayList<>(tokens.readTerm());
    while (tokens.isNextIn(TYPE_WORDS) || tokens.isNextIn(Set.of("(", "."))) {
      boolean qualified = tokens.peekToken().matches(".");
      name.addAll(tokens.readTerm());
      if (qualified) {
        name.add(tokens.readToken());
      }
    }
    tokens.accept("[", "]");
    return SqlToken.joinTokens(name).toLowerCase(Locale.ROOT);
  }

  private Node parsePrimary() {
    if (tokens.accept("(")) {
      Node node = parseDisjunction();
      expectToken(")");
      return node;
    } else if (tokens.accept("array", "[")) {
      return new Node(Node.Type.OPERATOR, "array", parseList("]"));
    }
    SqlToken token = tokens.readToken();
    if (token.type() == SqlToken.Type.SYMBOL) {
      throw createError(token);
    } else if (token.type() == SqlToken.Type.WORD
        && token.text().matches("_(utf8\\w*|latin1|ascii)")
        && tokens.peekToken().type() == SqlToken.Type.STRING) {
      return parsePrimary();
    } else if (token.type() == SqlToken.Type.WORD && tokens.accept("(")) {
      tokens.accept("both", "from");
      return new Node(Node.Type.CALL, token.text().toLowerCase(Locale.ROOT), parseList(")"));
    }
    return new Node(Node.Type.valueOf(token.type().name()), token.text(), List.of());
  }

  private List<Node> parseList(String terminator) {
    List<Node> items = new ArrayList<>();
    if (!tokens.accept(terminator)) {
      do {
        items.add(parseDisjunction());
      } while (tokens.accept(","));
      expectToken(terminator);
    }
    return items;
  }

  private void expectToken(String keyword) {
    if (!tokens.accept(keyword)) {
      throw createError(tokens.peekToken());
    }
  }

  private static UntranslatableException createError(SqlToken token) {
    return new UntranslatableException(
        "the syntax at \"" + token.raw().strip() + "\" has no exact equivalent in the target");
  }
}
