package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class PostgresStateEndpointSinkIT extends AbstractSinkIT {
  PostgresStateEndpointSinkIT() {
    super(JobFixture.withEndpointTarget(DatabaseType.POSTGRES), /* transactional= */ false);
  }
}
