package dev.spoor.contract;

import dev.spoor.testing.DatabaseType;

class SqliteStateEndpointSinkIT extends AbstractSinkIT {
  SqliteStateEndpointSinkIT() {
    super(JobFixture.withEndpointTarget(DatabaseType.SQLITE), /* transactional= */ false);
  }
}
