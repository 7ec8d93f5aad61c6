package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class SqliteStateStoreIT extends AbstractStateStoreIT {
  SqliteStateStoreIT() {
    super(JobFixture.withSqlTarget(DatabaseType.SQLITE), /* supportsMembership= */ false);
  }
}
