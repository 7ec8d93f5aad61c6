package dev.spoor.cluster;

import dev.spoor.context.Clock;
import dev.spoor.state.MembershipStore;
import dev.spoor.state.MembershipStore.Member;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether this replica is a job's leader. All replicas read the same members, and so select
 * the same one. It claims the leadership if no other member does, and leads once a second read
 * confirms that. Heartbeats have their own thread, since a healthy pull can take minutes.
 */
public final class LeaderElector {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderElector.class);
  private static final long HEARTBEAT_INTERVAL_MILLIS = 1000;

  /** This replica's job. Several threads call these methods. */
  public interface Candidate {
    /** Returns false if a healthy replica should get the job instead. */
    boolean isHealthy();

    /** Returns true if this replica must leave the election for now. */
    boolean isPaused();

    /** Rolls back the running pull, since another replica has become the leader. */
    void abortPull();

    /** Ends the source sessions of the expired replica {@code instanceId}. */
    void terminateSessions(String instanceId);
  }

  /** The live members, oldest first, and the instance ids of the others. */
  private record Members(List<Member> live, Set<String> expiredIds) {}

  /** {@code otherLeader} is the replica that has or will get the job, unless that is this one. */
  private record ElectionResult(
      long startNanos, Optional<Member> otherLeader, Set<String> expiredIds) {}

  private final MembershipStore store;
  private final String instanceId;
  private final Clock clock;
  private final int jobIndex;
  private final Candidate candidate;
  private final Semaphore heartbeatRequests = new Semaphore(0);
  private final CountDownLatch heartbeatsStopped = new CountDownLatch(1);
  private boolean joined;
  private boolean claimsLeadership;
  private Set<String> evictedIds = Set.of();
  private volatile ElectionResult result = new ElectionResult(0, Optional.empty(), Set.of());
  private volatile boolean elected;
  private volatile boolean polling;
  private volatile boolean closed;
  private volatile @Nullable RuntimeException heartbeatFailure;

  public LeaderElector(
      MembershipStore store, String instanceId, Clock clock, int jobIndex, Candidate candidate) {
    this.store = store;
    this.instanceId = instanceId;
    this.clock = clock;
    this.jobIndex = jobIndex;
    this.candidate = candidate;
  }

  /** Releases the locks of frozen replicas, for a process that takes no part in the election. */
  public static void evictExpiredMembers(
      MembershipStore store, String instanceId, Consumer<String> terminateSessions) {
    Set<String> expiredIds = readMembers(store, instanceId).expiredIds();
    expiredIds.forEach(store::evictMember);
    expiredIds.forEach(terminateSessions);
  }

  /** Sends the first heartbeat on this thread, and the others on {@code executor}. */
  public void startHeartbeats(Executor executor) {
    sendHeartbeat();
    executor.execute(this::runHeartbeats);
  }

  /** With {@code leave}, removes the member, so that no replica waits for its lease to expire. */
  public void stopHeartbeats(boolean leave) {
    closed = true;
    heartbeatRequests.release();
    try {
      boolean stopped = heartbeatsStopped.await(HEARTBEAT_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
      if (leave && stopped && heartbeatFailure == null) {
        store.removeMember(instanceId);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      LOG.debug("cannot remove this replica from the membership store", e);
    }
  }

  /**
   * Returns whether this replica may poll. If so, it keeps the leadership until {@link #endPoll}.
   * Rethrows the last heartbeat's failure if the leader is unknown because of it.
   */
  public boolean tryBeginPoll() {
    polling = true;
    if (!isLeader()) {
      polling = false;
      RuntimeException failure = heartbeatFailure;
      if (failure != null) {
        throw failure;
      }
      return false;
    }
    Set<String> expiredIds = result.expiredIds();
    if (!evictedIds.containsAll(expiredIds)) {
      expiredIds.forEach(store::evictMember);
      expiredIds.forEach(candidate::terminateSessions);
      evictedIds = expiredIds;
    }
    return true;
  }

  public void endPoll() {
    if (polling) {
      polling = false;
      if (!elected) {
        heartbeatRequests.release();
      }
    }
  }

  /** Call after a lock timeout: an expired replica may have taken the lock and frozen again. */
  public void repeatEviction() {
    evictedIds = Set.of();
  }

  public boolean isLeader() {
    return elected
        && clock.nanoTime() - result.startNanos() < MembershipStore.LEASE_DURATION.toNanos();
  }

  /** Returns the host and the pid of the replica that this one stands by for. */
  public Optional<String> findOtherLeader() {
    return result.otherLeader().map(ProcessIdentity::formatProcess);
  }

  private void runHeartbeats() {
    try {
      while (!closed) {
        if (heartbeatRequests.tryAcquire(HEARTBEAT_INTERVAL_MILLIS, TimeUnit.MILLISECONDS)
            && closed) {
          return;
        }
        try {
          sendHeartbeat();
          heartbeatFailure = null;
        } catch (RuntimeException e) {
          heartbeatFailure = e;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      heartbeatsStopped.countDown();
    }
  }

  void sendHeartbeat() {
    long startNanos = clock.nanoTime();
    if (!polling && candidate.isPaused()) {
      elected = false;
      result = new ElectionResult(startNanos, Optional.empty(), Set.of());
      if (joined) {
        joined = false;
        store.removeMember(instanceId);
      }
      return;
    } else if (!joined || !store.renewMember(createMember())) {
      elected = false;
      claimsLeadership = false;
      store.addMember(createMember());
      joined = true;
    }
    Members members = readMembers(store, instanceId);
    if (!claimsLeadership
        && selectLeader(members.live()).filter(this::isSelf).isPresent()
        && findOtherClaimant(members).isEmpty()) {
      claimsLeadership = true;
      claimsLeadership = store.renewMember(createMember());
      members = readMembers(store, instanceId);
    }
    Optional<Member> claimant = findOtherClaimant(members);
    Optional<Member> otherLeader =
        claimant.isPresent()
            ? claimant
            : selectLeader(members.live()).filter(member -> !isSelf(member));
    result = new ElectionResult(startNanos, otherLeader, members.expiredIds());
    // Writes elected before it reads polling, and tryBeginPoll the reverse: one sees the other.
    elected = claimsLeadership && otherLeader.isEmpty();
    if (polling && claimant.isPresent()) {
      candidate.abortPull();
    }
    if (claimsLeadership && !elected && (!polling || claimant.isPresent())) {
      claimsLeadership = false;
      joined = store.renewMember(createMember());
    }
  }

  private Member createMember() {
    return new Member(
        instanceId, ProcessIdentity.CURRENT, jobIndex, candidate.isHealthy(), claimsLeadership);
  }

  private static Members readMembers(MembershipStore store, String instanceId) {
    Members members = new Members(new ArrayList<>(), new HashSet<>());
    for (MembershipStore.MemberStatus status : store.listMembers()) {
      Member member = status.member();
      if (member.instanceId().equals(instanceId)
          || !(status.expired() || ProcessIdentity.hasExited(member))) {
        members.live().add(member);
      } else {
        members.expiredIds().add(member.instanceId());
      }
    }
    // The order of age is the same for all jobs, unlike the order of joining.
    members.live().sort(Comparator.comparing(Member::instanceId));
    return members;
  }

  /**
   * Assigns jobs to the healthy members round-robin, by the oldest member's job index, since their
   * job lists can differ during a rollout. If no member is healthy, the leader stays.
   */
  private static Optional<Member> selectLeader(List<Member> live) {
    List<Member> healthy = live.stream().filter(Member::healthy).toList();
    return healthy.isEmpty()
        ? live.stream().filter(Member::leader).findFirst().or(() -> live.stream().findFirst())
        : Optional.of(healthy.get(live.get(0).jobIndex() % healthy.size()));
  }

  private Optional<Member> findOtherClaimant(Members members) {
    return members.live().stream().filter(member -> member.leader() && !isSelf(member)).findFirst();
  }

  private boolean isSelf(Member member) {
    return member.instanceId().equals(instanceId);
  }
}
