package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class MysqlStateEndpointSinkIT extends AbstractSinkIT {
  MysqlStateEndpointSinkIT() {
    super(JobFixture.withEndpointTarget(DatabaseType.MYSQL), /* transactional= */ false);
  }
}
