package dev.spoor.state;

import java.util.List;
import java.util.function.Predicate;

/** The alerts of one job, at most one for each type and table. It needs no job lock. */
public interface AlertStore {
  List<Alert> listAlerts();

  /** Inserts {@code alert}, or replaces the alert with its type and table. */
  void saveAlert(Alert alert);

  /** Deletes the alerts that match {@code filter}. Writes nothing if none does. */
  void deleteAlerts(Predicate<Alert> filter);
}
