package dev.spoor.contract;

import dev.spoor.config.CaptureConfig;
import dev.spoor.testing.DatabaseType;

class LedgerSourceIT extends AbstractChangeSourceIT {
  LedgerSourceIT() {
    super(DatabaseType.SQLITE, CaptureConfig.LEDGER);
  }
}
