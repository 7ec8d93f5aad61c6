package dev.spoor.sink.migration;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.DefinitionSyntax;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ValueConversionException;

/**
 * The two engines of a translation.
 *
 * @param session a session of the target
 */
record Engines(DefinitionReader source, JdbcSession session) {
  DefinitionReader getTarget() {
    return session.getDialect().getDefinitionReader();
  }

  DefinitionSyntax getSyntax() {
    return session.getDialect().getDefinitionWriter().getSyntax();
  }

  /** Whether the source's SQL is valid in the target. */
  boolean areAlike() {
    return source.getDialectName().equals(getTarget().getDialectName());
  }

  /** Returns {@code value} as a literal of {@code type}, converted as a replicated value is. */
  String buildLiteral(Object value, ColumnType type) {
    try {
      return buildLiteral(
          session
              .getDialect()
              .getRowWriter()
              .convertValue(value, ColumnType.inferFromValue(value), type));
    } catch (ValueConversionException e) {
      throw new UntranslatableException(String.valueOf(e.getMessage()));
    }
  }

  String buildLiteral(Object value) {
    if (value instanceof String text) {
      return getSyntax().buildTextLiteral(session, text);
    } else if (value instanceof byte[] bytes) {
      return getSyntax().buildBinaryLiteral(bytes);
    } else if (value instanceof Number number && !Double.isFinite(number.doubleValue())) {
      throw new UntranslatableException("the target has no literal for " + value);
    }
    return value.toString();
  }
}
