package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class PostgresStateStoreIT extends AbstractStateStoreIT {
  PostgresStateStoreIT() {
    super(JobFixture.withSqlTarget(DatabaseType.POSTGRES), /* supportsMembership= */ true);
  }
}
