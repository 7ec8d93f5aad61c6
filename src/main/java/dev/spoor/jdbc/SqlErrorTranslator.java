package dev.spoor.jdbc;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.model.ValueFormatter;
import java.net.UnknownHostException;
import java.sql.SQLException;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Converts a driver's exception into a {@link DataStoreException}. */
final class SqlErrorTranslator {
  private SqlErrorTranslator() {}

  static DataStoreException translateError(ConnectionPool pool, SQLException cause) {
    SilentConnectionException silence =
        ExceptionUtils.throwableOfType(cause, SilentConnectionException.class);
    ErrorCategory category =
        silence == null
            ? pool.getDialect().classifyError(cause)
            : silence.isServerReachable()
                ? ErrorCategory.CONNECTION_SILENT
                : ErrorCategory.UNREACHABLE;
    // Only the first line: PostgreSQL's Detail line repeats row values.
    String reason =
        String.valueOf((silence == null ? cause : silence).getMessage())
                .lines()
                .findFirst()
                .orElse("")
                .replaceFirst("^(\\(conn=\\d+\\) |ERROR: |FATAL: |\\[SQLITE_\\w+\\] )", "")
                .replaceFirst("\\. Check that the hostname.*", "")
                .replaceFirst("[.\\s]+$", "")
            + (ExceptionUtils.getRootCause(cause) instanceof UnknownHostException
                ? " (unknown host)"
                : "");
    String serverHint =
        pool.getDialect()
            .findServerHint(cause)
            .map(hint -> pool.getAddress().redact(ValueFormatter.toSingleLine(hint)))
            .orElse("");
    return pool.createError(
        category, pool.getAddress().redact(reason), category.buildHint(serverHint), cause);
  }
}
