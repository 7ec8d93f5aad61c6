package dev.spoor.state;

import java.util.Optional;

/** Stores the request among the job's alerts, which a server accepts during a pull. */
public record AlertLockRequestStore(AlertStore alerts) implements LockRequestStore {
  @Override
  public void saveRequest(Urgency urgency) {
    alerts.saveAlert(new Alert(Alert.Type.LOCK_REQUESTED, "", 0, urgency.name()));
  }

  @Override
  public Optional<Urgency> readRequest() {
    return alerts.listAlerts().stream()
        .filter(AlertLockRequestStore::isRequest)
        .map(alert -> Urgency.valueOf(alert.message()))
        .findFirst();
  }

  @Override
  public void deleteRequest() {
    alerts.deleteAlerts(AlertLockRequestStore::isRequest);
  }

  private static boolean isRequest(Alert alert) {
    return alert.type() == Alert.Type.LOCK_REQUESTED;
  }
}
