package dev.spoor.source;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlText;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.model.Column;
import dev.spoor.model.TableMapping;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Validates a mapping's computed columns against the source, and gives them their types. */
record ComputedColumnResolver(JdbcSession session) {
  private static final Pattern SUBQUERY_ON_TABLE =
      Pattern.compile(
          "(?s)\\bselect\\b.*?\\b(from|join)\\s++(?!lateral\\b)[\\w.]++(?!\\s*+\\()|\\(\\s*+table\\b");

  /**
   * Returns {@code mapping} with its computed columns typed, or unchanged after adding to {@code
   * errors} that its table is unreadable.
   *
   * @throws ConfigurationException if an expression is invalid, or is not a function of the row
   */
  TableMapping resolveTypes(TableMapping mapping, ResolutionErrors errors) {
    return mapping.columns().stream().anyMatch(Column::isComputed)
        ? errors.tryResolve(mapping.getTableName(), () -> resolveTypes(mapping)).orElse(mapping)
        : mapping;
  }

  private TableMapping resolveTypes(TableMapping mapping) {
    List<Column> columns =
        mapping.columns().stream()
            .map(column -> column.isComputed() ? resolveType(mapping, column) : column)
            .toList();
    return mapping.withColumns(columns, mapping.targetColumnNames());
  }

  private Column resolveType(TableMapping mapping, Column column) {
    String prefix =
        "%s: the computed column \"%s\" of %s "
            .formatted(mapping.origin(), column.name(), mapping.getTableName());
    String maskedSql = SqlText.maskQuotedText(column.expression());
    if (!isSingleExpression(maskedSql)) {
      throw new ConfigurationException(
          prefix + "is not one expression",
          "Balance its parentheses. Inside { }, put quotes around an expression that has a comma.");
    }
    QueryInspector inspector = session.getDialect().getQueryInspector();
    Optional<String> dependency =
        SUBQUERY_ON_TABLE.matcher(maskedSql).find()
            ? Optional.of("other rows")
            : inspector.findVolatileFunction(session, column.expression());
    if (dependency.isPresent()) {
      throw new ConfigurationException(
          prefix + "is not a function of the row: it depends on " + dependency.get(),
          "Use a view or a nest, or declare a function of your own IMMUTABLE or DETERMINISTIC.");
    }
    try {
      // In a condition, each engine rejects aggregates and window functions.
      String condition = RowReader.buildValueExpression(session, column) + " is null";
      ReadSpec spec = new ReadSpec(mapping.table(), List.of(), condition);
      session.getDialect().getRowReader().readFirstRows(session, spec, 0, row -> {});
      return inspector.resolveTypes(session, mapping.table(), List.of(column)).get(0);
    } catch (DataStoreException e) {
      if (e.getCategory() == ErrorCategory.BUSY
          || e.getCategory() == ErrorCategory.DENIED
          || e.getCategory().isOutage()) {
        throw e;
      }
      throw new ConfigurationException(
          prefix + "is not valid: " + e.getReason(),
          ReadabilityChecker.suggestColumn(mapping.table(), e)
              .orElse(
                  "Write one expression over the row's own columns in the source's SQL, like price * quantity."),
          e);
    }
  }

  private static boolean isSingleExpression(String maskedSql) {
    int depth = 0;
    for (int i = 0; i < maskedSql.length(); i++) {
      char c = maskedSql.charAt(i);
      depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
      if (depth < 0 || c == ';' || (c == ',' && depth == 0)) {
        return false;
      }
    }
    return depth == 0;
  }
}
