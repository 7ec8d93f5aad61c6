package dev.spoor.contract;

import dev.spoor.config.CaptureConfig;
import dev.spoor.model.Offset;
import dev.spoor.testing.DatabaseType;
import java.util.List;

class PostgresWalSourceIT extends AbstractChangeSourceIT {
  PostgresWalSourceIT() {
    super(DatabaseType.POSTGRES, CaptureConfig.WAL);
  }

  @Override
  Offset acknowledgeChanges(Changes changes) {
    changes.changeSet().acknowledgement().acknowledgeChanges("", List.of());
    return super.acknowledgeChanges(changes);
  }
}
