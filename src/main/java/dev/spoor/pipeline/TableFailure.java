package dev.spoor.pipeline;

import dev.spoor.error.ConnectionRole;
import dev.spoor.state.Alert;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An error that an installation or a pull met in one table.
 *
 * @param table the source table's name
 * @param role the side that fails. A failure of the source also fails the documents that read it
 * @param cause holds no secret and no row value
 */
record TableFailure(String table, ConnectionRole role, String cause) {
  /** Returns the failure that {@code alert} stores, if it is of that type. */
  static Optional<TableFailure> parseAlert(Alert alert) {
    return Stream.of(ConnectionRole.values())
        .filter(role -> getAlertType(role) == alert.type())
        .map(role -> new TableFailure(alert.table(), role, alert.message()))
        .findFirst();
  }

  /** Returns the causes of the {@code failures} of {@code role}, by table. */
  static Map<String, String> groupCauses(List<TableFailure> failures, ConnectionRole role) {
    Map<String, String> causes = new LinkedHashMap<>();
    failures.stream()
        .filter(failure -> failure.role() == role)
        .forEach(failure -> causes.put(failure.table(), failure.cause()));
    return causes;
  }

  Alert toAlert() {
    return new Alert(getAlertType(role), table, 0, cause);
  }

  private static Alert.Type getAlertType(ConnectionRole role) {
    return role == ConnectionRole.SOURCE
        ? Alert.Type.SOURCE_TABLE_FAILED
        : Alert.Type.TARGET_TABLE_FAILED;
  }
}
