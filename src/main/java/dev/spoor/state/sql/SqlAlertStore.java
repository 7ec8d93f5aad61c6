package dev.spoor.state.sql;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.state.Alert;
import dev.spoor.state.AlertStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;

/** {@code spoor_alerts}. A target that only an earlier release has written lacks the table. */
record SqlAlertStore(ConnectionPool pool, String job) implements AlertStore {
  @Override
  public List<Alert> listAlerts() {
    if (!pool.exists()) {
      return List.of();
    }
    String sql = "select type, source, row_count, message from spoor_alerts where job = ?";
    try (JdbcSession session = pool.openSession()) {
      return StateSchema.hasTable(session, StateSchema.ALERTS)
          ? session.queryList(SqlFragment.of(sql, job), SqlAlertStore::mapAlert)
          : List.of();
    }
  }

  private static Alert mapAlert(ResultSet row) throws SQLException {
    Alert.Type type = Alert.Type.valueOf(row.getString(1));
    return new Alert(type, row.getString(2), row.getLong(3), row.getString(4));
  }

  @Override
  public void saveAlert(Alert alert) {

    StateSchema.createTable(pool, StateSchema.ALERTS);
    StateSchema.saveRow(pool, StateSchema.ALERTS, toValues(job, alert));
  }

  static Object[] toValues(String job, Alert alert) {
    return new Object[] {
      job, alert.type().name(), alert.table(), alert.rowCount(), alert.message()
    };
  }

  @Override
  public void deleteAlerts(Predicate<Alert> filter) {
    String sql = "delete from spoor_alerts where job = ? and type = ? and source = ?";
    for (Alert alert : listAlerts().stream().filter(filter).toList()) {
      try (JdbcSession session = pool.openSession()) {
        session.execute(SqlFragment.of(sql, job, alert.type().name(), alert.table()));
      }
    }
  }
}
