package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class MysqlQueueSourceIT extends AbstractQueueSourceIT {
  MysqlQueueSourceIT() {
    super(DatabaseType.MYSQL);
  }
}
