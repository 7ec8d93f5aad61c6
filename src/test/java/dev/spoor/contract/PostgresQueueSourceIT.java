package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class PostgresQueueSourceIT extends AbstractQueueSourceIT {
  PostgresQueueSourceIT() {
    super(DatabaseType.POSTGRES);
  }
}
