package dev.spoor.jdbc.spi;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.ValueFormatter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs DDL on tables that the application uses. A statement that waits for a table's lock makes the
 * application's statements wait behind it, so each engine has its own way to avoid waiting.
 */
public abstract class DdlExecutor {
  /** A regular expression for a name in SQL, which may be quoted and qualified. */
  protected static final String NAME_PATTERN = "(?:`[^`]*+`|\"[^\"]*+\"|[\\w$.])++";

  /** How long to poll for a lock before the caller reports the failure and backs off. */
  protected static final Duration LOCK_TIMEOUT = Duration.ofMillis(1500);

  private static final Duration MAX_POLL_INTERVAL = Duration.ofMillis(2);
  private static final Pattern TABLE_PATTERN =
      Pattern.compile(
          "(?is)\\s*(?:(?:alter|drop|lock) table(?: if exists)?"
              + "|(?:create|drop)(?: or replace| unique)? (?:trigger|index)(?: if(?: not)? exists)? "
              + NAME_PATTERN
              + ".*?\\son)(?: only)?\\s+("
              + NAME_PATTERN
              + ")");

  /**
   * Runs the statements, in one transaction if the engine's DDL is transactional.
   *
   * @param session a session outside any transaction, which the caller closes afterwards
   * @throws DataStoreException with {@link ErrorCategory#BUSY}, within seconds, if a table stays in
   *     use
   */
  public abstract void execute(JdbcSession session, List<String> statements);

  /** Returns the existing table that {@code statement} locks, quoted as in the statement. */
  protected static Optional<String> parseTable(String statement) {
    return parseName(TABLE_PATTERN, statement);
  }

  /** Returns the first group of {@code pattern}, if {@code statement} starts with a match. */
  protected static Optional<String> parseName(Pattern pattern, String statement) {
    Matcher matcher = pattern.matcher(statement);
    return matcher.lookingAt() ? Optional.of(matcher.group(1)) : Optional.empty();
  }

  /** Returns whether {@code condition} became true within {@code timeout}. */
  protected static boolean pollUntil(
      JdbcSession session, Duration timeout, BooleanSupplier condition) {
    return new RetryPolicy(MAX_POLL_INTERVAL, MAX_POLL_INTERVAL, timeout)
        .pollUntil(session.getPool().getContext().getClock(), condition);
  }

  /** Returns false if {@code operation} failed on a lock. */
  protected static boolean tryRun(Runnable operation) {
    try {
      operation.run();
      return true;
    } catch (DataStoreException e) {
      if (e.getCategory() != ErrorCategory.BUSY) {
        throw e;
      }
      return false;
    }
  }

  /**
   * Creates the exception for DDL that did not get its lock.
   *
   * @param tables the tables that could not be locked, if they are known
   * @param holder describes the sessions that hold the locks
   */
  protected static DataStoreException createLockFailure(
      JdbcSession session, List<String> tables, String holder) {
    String subject = tables.isEmpty() ? "the database" : "table " + String.join(", ", tables);
    String reason = "cannot lock " + subject + " for DDL: it is in use by " + holder;
    String hint =
        "End that transaction, or run spoor when the table is less busy; nothing is lost.";
    ConnectionPool pool = session.getPool();
    return pool.createError(ErrorCategory.BUSY, ValueFormatter.toSingleLine(reason), hint, null);
  }
}
