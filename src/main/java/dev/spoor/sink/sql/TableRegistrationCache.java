package dev.spoor.sink.sql;

import dev.spoor.sink.TargetTable;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The registrations as of one state version, so that a pull need not read them again. */
final class TableRegistrationCache {
  private Map<String, TableRegistration> byName = new HashMap<>();
  private @Nullable Long stateVersion;

  synchronized void reloadIfStale(StateTables stateTables, long currentVersion) {
    if (stateVersion == null || stateVersion != currentVersion) {
      byName = new HashMap<>(stateTables.loadRegistrations());
      stateVersion = currentVersion;
    }
  }

  synchronized Optional<TableRegistration> findRegistration(TargetTable targetTable) {
    return Optional.ofNullable(byName.get(((SqlTargetTable) targetTable).registration().name()));
  }

  /** Applies what this process has committed under {@code newVersion}. */
  synchronized void recordCommit(Collection<TableRegistration> changed, long newVersion) {
    changed.forEach(registration -> byName.put(registration.name(), registration));
    stateVersion = newVersion;
  }

  /** Makes the next transaction reload, since the workers of a load renew no state version. */
  synchronized void invalidate() {
    stateVersion = null;
  }
}
