package dev.spoor.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.context.JobContext;
import dev.spoor.state.MembershipStore;
import dev.spoor.testing.ManualClock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LeaderElectorTest {
  private final ManualClock clock = new ManualClock();
  private final InMemoryStore store = new InMemoryStore();

  @ParameterizedTest
  @CsvSource({
    "0, true,  false, true,  first",
    "1, true,  false, true,  second",
    "2, true,  false, true,  first",
    "0, false, false, true,  second",
    "0, false, false, false, first",
    "0, true,  true,  false, second"
  })
  void shouldElectExactlyOneLeader(
      int jobIndex,
      boolean firstHealthy,
      boolean firstPaused,
      boolean secondHealthy,
      String expected) {
    Replica first = new Replica("f1", jobIndex);
    Replica second = new Replica("f2", jobIndex);
    sendHeartbeats(first);
    first.healthy = firstHealthy;
    first.paused = firstPaused;
    second.healthy = secondHealthy;
    sendHeartbeats(first, second);
    assertThat(first.elector.isLeader()).isEqualTo(expected.equals("first"));
    assertThat(second.elector.isLeader()).isEqualTo(expected.equals("second"));
  }

  @Test
  void shouldHandOverOnlyBetweenPolls() {
    Replica first = new Replica("f1", 1);
    Replica second = new Replica("f2", 1);
    sendHeartbeats(first);
    assertThat(first.elector.tryBeginPoll()).isTrue();
    sendHeartbeats(second, first);
    assertThat(second.elector.tryBeginPoll()).isFalse();
    first.elector.endPoll();
    sendHeartbeats(second, first);
    assertThat(second.elector.tryBeginPoll()).isTrue();
  }

  @Test
  void shouldEvictLeaderWhoseLeaseExpired() {
    Replica first = new Replica("f1", 0);
    Replica second = new Replica("f2", 0);
    sendHeartbeats(first, second);
    assertThat(first.elector.tryBeginPoll()).isTrue();
    clock.sleep(MembershipStore.LEASE_DURATION);
    assertThat(first.elector.isLeader()).isFalse();
    sendHeartbeats(second);
    assertThat(second.elector.tryBeginPoll()).isTrue();
    assertThat(store.evictedIds).containsExactly("f1");
    assertThat(second.terminatedIds).containsExactly("f1");
    sendHeartbeats(first);
    assertThat(first.aborted).isTrue();
  }

  @Test
  void shouldDistinguishEarlierProcessWithSamePidFromContextInThisJvm() {
    try (JobContext context = new JobContext()) {
      assertThat(hasExited(context.getInstanceId())).isFalse();
    }
    assertThat(hasExited("%012x00000000".formatted(1_700_000_000_000L))).isTrue();
  }

  private static boolean hasExited(String instanceId) {
    return ProcessIdentity.hasExited(
        new MembershipStore.Member(instanceId, ProcessIdentity.CURRENT, 0, true, true));
  }

  private static void sendHeartbeats(Replica... replicas) {
    for (int round = 0; round < 3; round++) {
      for (Replica replica : replicas) {
        replica.elector.sendHeartbeat();
      }
    }
  }

  private final class Replica implements LeaderElector.Candidate {
    final LeaderElector elector;
    final List<String> terminatedIds = new ArrayList<>();
    boolean healthy = true;
    boolean paused;
    boolean aborted;

    Replica(String instanceId, int jobIndex) {
      elector = new LeaderElector(store, instanceId, clock, jobIndex, this);
    }

    @Override
    public boolean isHealthy() {
      return healthy;
    }

    @Override
    public boolean isPaused() {
      return paused;
    }

    @Override
    public void abortPull() {
      aborted = true;
    }

    @Override
    public void terminateSessions(String instanceId) {
      terminatedIds.add(instanceId);
    }
  }

  private final class InMemoryStore implements MembershipStore {
    final Map<String, Member> members = new LinkedHashMap<>();
    final Map<String, Long> renewalNanos = new HashMap<>();
    final List<String> evictedIds = new ArrayList<>();

    @Override
    public void addMember(Member member) {
      members.put(member.instanceId(), member);
      renewalNanos.put(member.instanceId(), clock.nanoTime());
    }

    @Override
    public boolean renewMember(Member member) {
      boolean isLive = members.containsKey(member.instanceId()) && !isExpired(member);
      if (isLive) {
        addMember(member);
      }
      return isLive;
    }

    @Override
    public List<MemberStatus> listMembers() {
      return members.values().stream()
          .map(member -> new MemberStatus(member, isExpired(member)))
          .toList();
    }

    @Override
    public void removeMember(String instanceId) {
      members.remove(instanceId);
    }

    @Override
    public void evictMember(String instanceId) {
      evictedIds.add(instanceId);
    }

    private boolean isExpired(Member member) {
      return clock.nanoTime() - renewalNanos.getOrDefault(member.instanceId(), 0L)
          >= LEASE_DURATION.toNanos();
    }
  }
}
