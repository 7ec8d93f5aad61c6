package dev.spoor.camel;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Expression;
import org.apache.camel.language.simple.SimpleLanguage;
import org.apache.camel.support.ExpressionAdapter;
import org.jspecify.annotations.Nullable;

/**
 * Simple, except that {@code ${map.put('key', ${value})}} passes the value as an object. Camel
 * inserts a nested function's text into the call and parses that again, which converts "null" to
 * null, strips quotes, splits at commas and evaluates any expression that the value contains.
 */
final class ExactSimpleLanguage extends SimpleLanguage {
  private static final Pattern PUT_CALL =
      Pattern.compile(
          "\\$\\{(?<map>[\\w.\\[\\]]+)\\.put\\( *(?<keyQuote>['\"]?)(?<key>[^'\",]+)\\k<keyQuote> *,"
              + " *(?<quote>['\"]?)(?<value>.*)\\k<quote> *\\)}");

  @Override
  public Expression createExpression(String text) {
    Expression standard = super.createExpression(text);
    Matcher call = PUT_CALL.matcher(text.strip());
    if (!call.matches() || !isTemplate(call.group("value"))) {
      return standard;
    }
    boolean quoted = !call.group("quote").isEmpty();
    return new PutExpression(
        super.createExpression("${" + call.group("map") + "}"),
        super.createExpression(call.group("key")),
        super.createExpression(quoted ? call.group("value") : call.group("value").strip()),
        quoted ? String.class : Object.class,
        standard);
  }

  /** Whether {@code text} contains a function, and closes no brace that it did not open. */
  private static boolean isTemplate(String text) {
    int depth = 0;
    for (int i = 0; i < text.length() && depth >= 0; i++) {
      depth += text.charAt(i) == '{' ? 1 : text.charAt(i) == '}' ? -1 : 0;
    }
    return depth == 0 && text.contains("${");
  }

  private static final class PutExpression extends ExpressionAdapter {
    private final Expression map;
    private final Expression key;
    private final Expression value;
    private final Class<?> valueType;
    private final Expression fallback;

    PutExpression(
        Expression map, Expression key, Expression value, Class<?> valueType, Expression fallback) {
      this.map = map;
      this.key = key;
      this.value = value;
      this.valueType = valueType;
      this.fallback = fallback;
    }

    @Override
    public void init(CamelContext context) {
      super.init(context);
      map.init(context);
      key.init(context);
      value.init(context);
      fallback.init(context);
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Object evaluate(Exchange exchange) {
      return map.evaluate(exchange, Object.class) instanceof Map<?, ?> receiver
          ? ((Map<String, @Nullable Object>) receiver)
              .put(key.evaluate(exchange, String.class), value.evaluate(exchange, valueType))
          : fallback.evaluate(exchange, Object.class);
    }

    @Override
    public String toString() {
      return fallback.toString();
    }
  }
}
