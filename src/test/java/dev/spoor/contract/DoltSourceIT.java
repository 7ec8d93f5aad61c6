package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class DoltSourceIT extends AbstractChangeSourceIT {
  DoltSourceIT() {
    super(DatabaseType.DOLT, "");
  }
}
