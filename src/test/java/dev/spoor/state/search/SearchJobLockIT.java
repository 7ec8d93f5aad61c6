package dev.spoor.state.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.search.SearchClient;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import org.junit.jupiter.api.Test;

class SearchJobLockIT {
  private static final SearchServer SERVER = SearchServer.OPENSEARCH;

  private static SearchClient createClient(JobContext context, String address) {
    return new SearchClient(context, ConnectionUri.parse(address, CliFixture.PROJECT_DIRECTORY));
  }

  private static SearchStateStore registerJob(SearchClient client, String jobName) {
    SearchStateStore store = new SearchStateStore(client, jobName);
    store.registerJob("pairing", "", false);
    return store;
  }

  @Test
  void shouldRenewALeaseWhileTheHeartbeatsOfOtherJobsHang() {
    try (IndexFixture indexes = SERVER.createIndexes();
        JobContext context = new JobContext();
        FaultInjectingProxy proxy = new FaultInjectingProxy(SERVER.getPort())) {
      SearchClient stalledClient = createClient(context, indexes.getAddress(proxy.getPort()));
      SearchClient healthyClient = createClient(context, indexes.getAddress());
      try {
        for (int index = 0; index < 4; index++) {
          registerJob(stalledClient, "stalled" + index).acquireLock();
        }
        SearchStateStore store = registerJob(healthyClient, "healthy");
        proxy.setSilencingNewConnections(true);
        proxy.silenceConnections();
        try (SearchJobLock lock = store.acquireLock()) {
          // The acquisition timeout exceeds the lease, so only heartbeats keep the lock.
          assertThatThrownBy(store::acquireLock).hasMessageContaining("another process is pulling");
          assertThat(lock.isHeld()).isTrue();
        }
      } finally {
        stalledClient.close();
        healthyClient.close();
      }
    }
  }
}
