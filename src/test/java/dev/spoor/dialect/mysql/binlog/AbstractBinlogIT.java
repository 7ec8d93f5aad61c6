package dev.spoor.dialect.mysql.binlog;

import dev.spoor.testing.MysqlInstance;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Tests that take turns on one private server, so that each can change its settings and its log.
 */
@Execution(ExecutionMode.SAME_THREAD)
abstract class AbstractBinlogIT {
  /** It has the default {@code binlog_row_metadata}, so its log has no column names. */
  static final MysqlInstance SERVER = new MysqlInstance(1, BinlogFixture.FAST_OPTIONS);

  private static final Map<String, String> START_VALUES =
      Map.of("binlog_format", "ROW", "sync_binlog", "0");

  BinlogFixture log;
  private final List<String> changedSettings = new ArrayList<>();

  @BeforeEach
  void createDatabase() throws SQLException {
    log = new BinlogFixture(SERVER);
  }

  @AfterEach
  void restoreSettings() throws SQLException {
    log.close();
    for (String name : changedSettings) {
      SERVER.execute("set global " + name + " = " + START_VALUES.getOrDefault(name, "default"));
    }
  }

  /** Changes a setting until the end of the test. */
  void setGlobal(String name, String value) throws SQLException {
    changedSettings.add(name);
    SERVER.execute("set global " + name + " = " + value);
  }
}
