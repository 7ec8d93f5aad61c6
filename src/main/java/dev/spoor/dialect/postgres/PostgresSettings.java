package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.PGConnection;

/**
 * The settings of spoor's transactions, which override the role's and the address's. A backend that
 * only spoor uses gets them once. Behind a pooler, or in an application's pool, each transaction
 * sets them.
 */
final class PostgresSettings {
  private static final List<String> OTHER_SETTINGS =
      List.of(
          "row_security = off",
          "jit = off",
          "client_min_messages = error",
          "random_page_cost = 1.1",
          "statement_timeout = 0",
          "idle_in_transaction_session_timeout = 0");

  private PostgresSettings() {}

  /** Applies the settings for the life of the backend of {@code session}. */
  static void applyToSession(JdbcSession session) {
    session.execute(
        "set "
            + String.join(
                "; set ", listSettings(session, PostgresBackend.getInstanceName(session))));
  }

  /**
   * Returns the statements that a transaction needs, which is none if the session has the settings.
   */
  static List<String> listLocalSettings(JdbcSession session) {
    String instanceName = PostgresBackend.getInstanceName(session);
    PGConnection driver = PostgresDialect.unwrapDriver(session);
    // The server reports these, so a RESET or SET in a user's route or trigger is noticed.
    if (instanceName.equals(driver.getParameterStatus("application_name"))
        && "UTC".equals(driver.getParameterStatus("TimeZone"))
        && "postgres".equals(driver.getParameterStatus("IntervalStyle"))) {
      return List.of();
    }
    String applicationName =
        session.findBackend().orElse(null) instanceof PostgresBackend backend
            ? backend.applicationName()
            : instanceName;
    return listSettings(session, applicationName).stream().map("set local "::concat).toList();
  }

  static List<String> listSettings(JdbcSession session, String applicationName) {
    List<String> settings = new ArrayList<>(PostgresDialect.TEXT_FORMAT_SETTINGS);
    settings.addAll(OTHER_SETTINGS);
    settings.add("application_name = '" + applicationName + "'");
    if (PostgresDialect.getMajorVersion(session) >= 17) {
      settings.add("transaction_timeout = 0");
    }
    return settings;
  }
}
