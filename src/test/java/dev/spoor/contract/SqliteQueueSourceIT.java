package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class SqliteQueueSourceIT extends AbstractQueueSourceIT {
  SqliteQueueSourceIT() {
    super(DatabaseType.SQLITE);
  }
}
