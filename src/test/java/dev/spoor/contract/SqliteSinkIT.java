package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class SqliteSinkIT extends AbstractSinkIT {
  SqliteSinkIT() {
    super(JobFixture.withSqlTarget(DatabaseType.SQLITE), /* transactional= */ true);
  }
}
