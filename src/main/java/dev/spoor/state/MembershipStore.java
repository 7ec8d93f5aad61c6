package dev.spoor.state;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Duration;
import java.util.List;

/**
 * The replicas that can run one job. Membership only distributes work: the {@link JobLock} is what
 * prevents a stale process from writing.
 *
 * <p>A replica writes only its own entry. A write holds no lock once it has returned, and is seen
 * by every later {@link #listMembers}. No call waits for a pull.
 */
public interface MembershipStore {
  /** An entry expires unless it is renewed within this duration. */
  Duration LEASE_DURATION = Duration.ofSeconds(5);

  /**
   * One replica.
   *
   * @param process describes the host and process
   * @param jobIndex the job's index among the replica's jobs
   * @param healthy whether the replica considers itself able to run the job
   * @param leader whether the replica runs the job, or is about to
   */
  record Member(
      @JsonProperty("mark") String instanceId,
      @JsonProperty("process") String process,
      @JsonProperty("slot") int jobIndex,
      @JsonProperty("fit") boolean healthy,
      @JsonProperty("holds") boolean leader) {}

  /** A member, and whether its last renewal is older than {@link #LEASE_DURATION}. */
  record MemberStatus(Member member, boolean expired) {}

  /** Appends {@code member}, replacing any entry with its instance id. Creates the store. */
  void addMember(Member member);

  /** Updates {@code member} and renews its lease. False if its entry is missing or expired. */
  boolean renewMember(Member member);

  /** Returns the members in join order, including recently expired ones. */
  List<MemberStatus> listMembers();

  void removeMember(String instanceId);

  /** Releases the job's lock if the replica with {@code instanceId} holds it. */
  void evictMember(String instanceId);
}
