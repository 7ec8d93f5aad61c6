package dev.spoor.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.config.JobOverrides;
import dev.spoor.context.Clock;
import dev.spoor.model.Offset;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.state.Alert;
import dev.spoor.state.AlertStore;
import dev.spoor.state.JobLock;
import dev.spoor.state.JobState;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.MembershipStore;
import dev.spoor.state.MembershipStore.Member;
import dev.spoor.state.MembershipStore.MemberStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The contract of {@link JobStateStore}, {@link AlertStore} and {@link MembershipStore}. */
abstract class AbstractStateStoreIT {
  private static final String PAIRING_ID = "00000000-0000-0000-0000-000000000001";
  private static final String OTHER_PAIRING_ID = "00000000-0000-0000-0000-000000000002";

  private final JobFixture fixture;
  private final JobPlanner planner;
  private final JobStateStore store;
  private final boolean supportsMembership;

  AbstractStateStoreIT(JobFixture fixture, boolean supportsMembership) {
    this.fixture = fixture;
    this.planner = fixture.createPlanner(JobOverrides.NONE);
    this.store = planner.getStateStore();
    this.supportsMembership = supportsMembership;
  }

  @AfterEach
  void closeFixture() {
    fixture.close();
  }

  private JobState loadState() {
    return store.loadState().orElseThrow();
  }

  /** Commits a pull that writes no row, and stores {@code notification} unless it is empty. */
  private void commitPull(String notification) {
    SinkPlan plan = planner.prepareJob(RowTransform.NONE, false).getSinkPlan();
    try (SinkTransaction transaction = planner.getSink().beginTransaction(plan)) {
      transaction.setTableState(plan.listTables().get(0), "fingerprint", "", 0);
      transaction.commitChanges(Offset.START, rejectedRows -> notification, true);
    }
  }

  @Test
  void shouldCreateNothingForUnregisteredJob() {
    store.saveError("ignored");
    store.deleteState();

    assertThat(store.loadState()).isEmpty();
    assertThat(store.loadTableStates()).isEmpty();
    assertThat(store.countNotifications()).isZero();
    assertThat(store.getAlertStore().listAlerts()).isEmpty();
    assertThat(fixture.listTargetObjects()).isEmpty();
  }

  @Test
  void shouldKeepPairingOfFirstRegistration() {
    store.registerJob(PAIRING_ID, "", false);
    assertThat(loadState())
        .returns(planner.getJob().name(), JobState::name)
        .returns(PAIRING_ID, JobState::pairingId)
        .returns(false, JobState::paired)
        .returns(Offset.START, JobState::offset)
        .returns(Optional.empty(), JobState::caughtUp);

    store.markPaired();
    store.registerJob(OTHER_PAIRING_ID, "{}", false);

    assertThat(loadState())
        .returns(PAIRING_ID, JobState::pairingId)
        .returns(true, JobState::paired)
        .returns("{}", JobState::options);
  }

  @Test
  void shouldInvalidateFingerprintsOnlyOnRequest() {
    commitPull("");
    String pairingId = loadState().pairingId();

    store.registerJob(pairingId, "", false);
    assertThat(store.loadTableStates().get("item").fingerprint()).isEqualTo("fingerprint");

    store.registerJob(pairingId, "", true);
    assertThat(store.loadTableStates().get("item").fingerprint()).isNotEqualTo("fingerprint");
  }

  @Test
  void shouldBlockOtherProcessUntilLockIsReleased() throws Exception {
    store.registerJob(PAIRING_ID, "", false);
    JobPlanner otherPlanner = fixture.createPlanner(JobOverrides.NONE);

    try (JobLock lock = store.acquireLock()) {
      Future<?> otherLock =
          otherPlanner
              .getContext()
              .getExecutor()
              .submit(() -> otherPlanner.getStateStore().acquireLock().close());
      assertThatThrownBy(() -> otherLock.get(300, TimeUnit.MILLISECONDS))
          .isInstanceOf(TimeoutException.class);

      // The end of the block closes the lock a second time, which the contract permits.
      lock.close();
      otherLock.get(30, TimeUnit.SECONDS);
    }
  }

  @Test
  void shouldKeepErrorUntilNextPull() {
    commitPull("");

    store.saveError("connection refused");
    assertThat(loadState().error()).isEqualTo("connection refused");

    commitPull("");
    assertThat(loadState().error()).isEmpty();
  }

  @Test
  void shouldKeepOneAlertPerTypeAndTable() {
    store.registerJob(PAIRING_ID, "", false);
    AlertStore alerts = store.getAlertStore();
    Alert tableAlert = new Alert(Alert.Type.DIFFERING_ROWS, "item", 2, "replacement");
    Alert jobAlert = new Alert(Alert.Type.NOTIFICATION_FAILED, "", 0, "timeout");

    alerts.saveAlert(new Alert(Alert.Type.DIFFERING_ROWS, "item", 1, "original"));
    alerts.saveAlert(jobAlert);
    alerts.saveAlert(tableAlert);
    assertThat(alerts.listAlerts()).containsExactlyInAnyOrder(tableAlert, jobAlert);

    alerts.deleteAlerts(tableAlert::equals);
    assertThat(alerts.listAlerts()).containsExactly(jobAlert);
  }

  @Test
  void shouldDeliverNotificationsInOrderAndResumeAfterFailure() {
    List.of("first", "", "second", "third").forEach(this::commitPull);
    assertThat(store.countNotifications()).isEqualTo(3);
    List<String> delivered = new ArrayList<>();

    assertThatThrownBy(
            () ->
                store.deliverNotifications(
                    notification -> {
                      if (notification.equals("second")) {
                        throw new IllegalStateException("listener failed");
                      }
                      delivered.add(notification);
                    }))
        .hasMessage("listener failed");
    store.deliverNotifications(delivered::add);

    assertThat(delivered).containsExactly("first", "second", "third");
    assertThat(store.countNotifications()).isZero();
  }

  @Test
  void shouldListMembersInJoinOrder() {
    store.registerJob(PAIRING_ID, "", false);
    assertThat(store.getMembership().isPresent()).isEqualTo(supportsMembership);
    if (!supportsMembership) {
      return;
    }
    MembershipStore membership = store.getMembership().orElseThrow();
    Member first = new Member("b1", "host-b", 0, true, false);
    Member second = new Member("a2", "host-a", 1, false, false);
    Member firstAsLeader = new Member("b1", "host-b", 0, true, true);

    membership.addMember(first);
    // Members that join within one millisecond are ordered by id.
    Clock.SYSTEM.sleep(Duration.ofMillis(5));
    membership.addMember(second);
    assertThat(membership.renewMember(firstAsLeader)).isTrue();
    assertThat(membership.listMembers())
        .containsExactly(new MemberStatus(firstAsLeader, false), new MemberStatus(second, false));

    Clock.SYSTEM.sleep(Duration.ofMillis(5));
    membership.addMember(first);
    assertThat(membership.listMembers()).map(MemberStatus::member).containsExactly(second, first);

    membership.removeMember(second.instanceId());
    assertThat(membership.renewMember(second)).isFalse();
    assertThat(membership.listMembers()).map(MemberStatus::member).containsExactly(first);
  }

  @Test
  void shouldRemoveOnlyUnusedJobWithExpectedPairing() {
    AtomicInteger removalCount = new AtomicInteger();
    planner.prepareJob(RowTransform.NONE, false);
    String pairingId = loadState().pairingId();

    assertThat(store.removeIfUnused(OTHER_PAIRING_ID, removalCount::incrementAndGet)).isFalse();
    assertThat(store.removeIfUnused(pairingId, removalCount::incrementAndGet)).isTrue();
    assertThat(store.loadState()).isEmpty();

    commitPull("");
    assertThat(store.removeIfUnused(pairingId, removalCount::incrementAndGet)).isFalse();
    assertThat(store.loadState()).isPresent();
    assertThat(removalCount).hasValue(1);
  }

  @Test
  void shouldDeleteStateAndKeepTargetTables() {
    commitPull("undelivered");
    store.getAlertStore().saveAlert(new Alert(Alert.Type.DIFFERING_ROWS, "item", 1, "differs"));
    List<String> targetObjects = fixture.listTargetObjects();

    store.deleteState();
    assertThat(store.loadState()).isEmpty();

    store.registerJob(PAIRING_ID, "", false);
    assertThat(loadState().pairingId()).isEqualTo(PAIRING_ID);
    assertThat(store.loadTableStates().values())
        .allSatisfy(state -> assertThat(state.fingerprint()).isEmpty());
    assertThat(store.countNotifications()).isZero();
    assertThat(store.getAlertStore().listAlerts()).isEmpty();
    assertThat(fixture.listTargetObjects()).isEqualTo(targetObjects);
  }
}
