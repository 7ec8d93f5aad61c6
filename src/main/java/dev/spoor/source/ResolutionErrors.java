package dev.spoor.source;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** The errors of the queries that describe a table or a view. Each fails only that table. */
final class ResolutionErrors {
  private final JdbcSession session;
  private final Map<String, DataStoreException> errorsByTable = new LinkedHashMap<>();

  ResolutionErrors(JdbcSession session) {
    this.session = session;
  }

  /** Returns the result of {@code query}, or empty after an error that concerns {@code table}. */
  <T> Optional<T> tryResolve(TableName table, Supplier<T> query) {
    List<T> results = new ArrayList<>();
    session
        .getDialect()
        .getRowReader()
        .tryQuery(session, ErrorCategory::canAffectOneTable, () -> results.add(query.get()))
        .ifPresent(error -> addError(table, error));
    return results.stream().findFirst();
  }

  void addError(TableName table, DataStoreException error) {
    error.attributeTo(table.toString());
    errorsByTable.put(table.toString(), error);
  }

  boolean hasErrors() {
    return !errorsByTable.isEmpty();
  }

  Set<String> listTables() {
    return errorsByTable.keySet();
  }

  /** A lock may be brief, so it is left to {@link #throwLockError}. */
  void addTo(SourcePlanBuilder builder) {
    errorsByTable.forEach(
        (table, error) -> {
          builder.addUnresolvedTable(table);
          if (error.getCategory() != ErrorCategory.BUSY) {
            builder.addTableError(table, table + " cannot be read: " + error.getReason());
          }
        });
  }

  /** Throws the error of a locked table that is not yet among {@code failedTables}. */
  void throwLockError(Set<String> failedTables) {
    errorsByTable.forEach(
        (table, error) -> {
          if (!failedTables.contains(table)) {
            throw error;
          }
        });
  }
}
