package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class MysqlStateStoreIT extends AbstractStateStoreIT {
  MysqlStateStoreIT() {
    super(JobFixture.withSqlTarget(DatabaseType.MYSQL), /* supportsMembership= */ true);
  }
}
