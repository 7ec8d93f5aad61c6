package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class PostgresSinkIT extends AbstractSinkIT {
  PostgresSinkIT() {
    super(JobFixture.withSqlTarget(DatabaseType.POSTGRES), /* transactional= */ true);
  }
}
