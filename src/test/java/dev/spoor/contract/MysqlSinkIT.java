package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class MysqlSinkIT extends AbstractSinkIT {
  MysqlSinkIT() {
    super(JobFixture.withSqlTarget(DatabaseType.MYSQL), /* transactional= */ true);
  }
}
