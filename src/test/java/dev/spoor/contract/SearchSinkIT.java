package dev.spoor.contract;

import dev.spoor.testing.SearchServer;

class SearchSinkIT extends AbstractSinkIT {
  SearchSinkIT() {
    super(JobFixture.withSearchTarget(SearchServer.OPENSEARCH), /* transactional= */ false);
  }
}
