package dev.spoor.contract;

import dev.spoor.testing.SearchServer;

class SearchStateStoreIT extends AbstractStateStoreIT {
  SearchStateStoreIT() {
    super(JobFixture.withSearchTarget(SearchServer.OPENSEARCH), /* supportsMembership= */ true);
  }
}
