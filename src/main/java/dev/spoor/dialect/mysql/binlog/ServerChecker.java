package dev.spoor.dialect.mysql.binlog;

import dev.spoor.dialect.mysql.MysqlCatalogReader;
import dev.spoor.dialect.mysql.MysqlDialect;
import dev.spoor.dialect.mysql.PrivilegeChecker;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks the server's settings and the account's privileges, and names each fix. */
final class ServerChecker {
  private static final String SETTINGS_QUERY =
      """
      show global variables where variable_name in ('log_bin', 'server_id', 'binlog_format', 'binlog_row_image',
        'binlog_row_metadata', 'binlog_row_value_options', 'binlog_order_commits', 'log_slave_updates',
        'log_replica_updates', 'wsrep_on', 'lower_case_table_names')""";

  private final JdbcSession session;
  private final boolean isMariadb;
  private final Map<String, String> settings = new HashMap<>();

  ServerChecker(JdbcSession session) {
    this.session = session;
    this.isMariadb = MysqlDialect.isMariadb(session);
    session.forEachRow(
        SqlFragment.of(SETTINGS_QUERY), row -> settings.put(row.getString(1), row.getString(2)));
  }

  /** Lists what keeps the account from reading the log at all. */
  List<String> listAccessErrors() {
    List<String> errors = new ArrayList<>();
    if (!hasSetting("log_bin", "ON")) {
      errors.add(
          "the binary log is off. Add log_bin = binlog to the [mysqld] section of the server's option file, and restart it");
    }
    if (hasSetting("server_id", "0")) {
      errors.add(describeFix("server_id", "1", "and a server with that id does not send its log"));
    }
    PrivilegeChecker privileges = new PrivilegeChecker(session);
    List<String> missing = new ArrayList<>();
    if (!privileges.hasGlobalPrivilege("REPLICATION SLAVE")) {
      missing.add("REPLICATION SLAVE");
    }
    if (!privileges.hasGlobalPrivilege("REPLICATION CLIENT")
        && !privileges.hasGlobalPrivilege("BINLOG MONITOR")) {
      missing.add("REPLICATION CLIENT");
    }
    if (!missing.isEmpty()) {
      errors.add(
          "%s lacks %s, which log: binlog needs. Run: GRANT %2$s ON *.* TO %1$s"
              .formatted(PrivilegeChecker.queryAccount(session), String.join(", ", missing)));
    }
    return errors;
  }

  /** Lists the settings under which the log lacks what the job needs. */
  List<String> listFormatErrors(boolean keepsHistory) {
    List<String> errors = new ArrayList<>();
    if (!hasSetting("binlog_format", "ROW")) {
      errors.add(describeFix("binlog_format", "ROW", "so the log has statements in place of rows"));
    }
    if (keepsHistory && !hasSetting("binlog_row_metadata", "FULL")) {
      errors.add(describeFix("binlog_row_metadata", "FULL", "and a history needs column names"));
    }
    if (keepsHistory) {
      errors.addAll(listPartialImageSettings("and a history needs whole rows"));
    }
    return errors;
  }

  /** Lists the settings that omit values from the log, each with {@code consequence}. */
  List<String> listPartialImageSettings(String consequence) {
    List<String> messages = new ArrayList<>();
    if (!hasSetting("binlog_row_image", "FULL")) {
      messages.add(describeFix("binlog_row_image", "FULL", consequence));
    }
    if (hasSetting("binlog_row_value_options", "PARTIAL_JSON")) {
      messages.add(describeFix("binlog_row_value_options", "", consequence));
    }
    return messages;
  }

  /** Returns why writes to {@code table} that come from another server are not logged. */
  Optional<String> findReplicationGap(Table table) {
    boolean logsReplicatedWrites =
        hasSetting("log_slave_updates", "ON") || hasSetting("log_replica_updates", "ON");
    return logsReplicatedWrites
            || !(MysqlCatalogReader.isOnReplica(table) || hasSetting("wsrep_on", "ON"))
        ? Optional.empty()
        : Optional.of(
            "is on a replica that does not log replicated writes (add %s = ON to its option file)"
                .formatted(isMariadb ? "log_slave_updates" : "log_replica_updates"));
  }

  boolean foldsCase() {
    return !hasSetting("lower_case_table_names", "0");
  }

  boolean ordersCommits() {
    return hasSetting("binlog_order_commits", "ON");
  }

  private boolean hasSetting(String name, String value) {
    return value.equalsIgnoreCase(settings.get(name));
  }

  private String describeFix(String name, String value, String consequence) {
    String assignment = name + " = " + (value.matches("\\d+") ? value : "'" + value + "'");
    return "%s is %s, %s. Run: SET %s %s%s"
        .formatted(
            name,
            settings.getOrDefault(name, "not supported"),
            consequence,
            isMariadb ? "GLOBAL" : "PERSIST",
            assignment,
            isMariadb ? "; and add that to the server's option file" : "");
  }
}
