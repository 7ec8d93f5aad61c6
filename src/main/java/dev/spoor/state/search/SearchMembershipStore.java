package dev.spoor.state.search;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.context.Clock;
import dev.spoor.model.Json;
import dev.spoor.search.IndexMetadata;
import dev.spoor.state.MembershipStore;
import dev.spoor.state.search.StateIndex.VersionedDocument;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A job's replicas, as one document that is replaced by compare-and-set. A search server exposes no
 * clock, so a replica expires when another has seen its renewal count unchanged for a lease
 * duration, and has stored that.
 */
final class SearchMembershipStore implements MembershipStore {
  private static final String KIND = "roster";
  private static final int MAX_EXPIRED_ENTRIES = 20;

  private record MemberEntry(
      @JsonProperty("entry") Member member,
      @JsonProperty("renewals") long renewalCount,
      @JsonProperty("lapsed") boolean expired) {
    boolean hasId(String instanceId) {
      return member.instanceId().equals(instanceId);
    }
  }

  private record MembershipDocument(
      @JsonProperty("format") int format,
      @JsonProperty("kind") String kind,
      @JsonProperty("lines") List<MemberEntry> entries) {}

  private final StateIndex stateIndex;
  private final Clock clock;
  private final Map<MemberEntry, Long> firstSeenNanos = new HashMap<>();

  SearchMembershipStore(StateIndex stateIndex) {
    this.stateIndex = stateIndex;
    this.clock = stateIndex.client.getContext().getClock();
  }

  @Override
  public void addMember(Member member) {
    stateIndex.createIfAbsent();
    updateEntries(
        entries -> {
          List<MemberEntry> expired = entries.stream().filter(MemberEntry::expired).toList();
          entries.removeAll(expired.subList(0, Math.max(0, expired.size() - MAX_EXPIRED_ENTRIES)));
          entries.removeIf(entry -> entry.hasId(member.instanceId()));
          // A count that restarted at zero could equal an earlier entry's, and look unrenewed.
          entries.add(new MemberEntry(member, clock.now().toEpochMilli(), false));
        });
  }

  @Override
  public boolean renewMember(Member member) {
    Predicate<MemberEntry> matches = entry -> entry.hasId(member.instanceId()) && !entry.expired();
    UnaryOperator<MemberEntry> renew =
        entry ->
            matches.test(entry) ? new MemberEntry(member, entry.renewalCount() + 1, false) : entry;
    return updateEntries(entries -> entries.replaceAll(renew)).stream().anyMatch(matches);
  }

  @Override
  public List<MemberStatus> listMembers() {
    return parseEntries(stateIndex.readDocument(KIND).orElse(null)).stream()
        .map(entry -> new MemberStatus(entry.member(), entry.expired()))
        .toList();
  }

  @Override
  public void removeMember(String instanceId) {
    updateEntries(entries -> entries.removeIf(entry -> entry.hasId(instanceId)));
  }

  @Override
  public void evictMember(String instanceId) {
    SearchJobLock.evictHolder(stateIndex, instanceId);
  }

  /** Returns the entries after {@code update}. A deleted index has none. */
  private synchronized List<MemberEntry> updateEntries(Consumer<List<MemberEntry>> update) {
    while (true) {
      long requestNanos = clock.nanoTime();
      VersionedDocument stored = stateIndex.readDocument(KIND).orElse(null);
      List<MemberEntry> entries = parseEntries(stored);
      firstSeenNanos.keySet().retainAll(entries);
      entries.replaceAll(entry -> expireIfUnchanged(entry, requestNanos));
      update.accept(entries);
      var document = new MembershipDocument(IndexMetadata.FORMAT_VERSION, KIND, entries);
      if ((stored == null && entries.isEmpty())
          || stateIndex.compareAndSet(KIND, stored, document).isPresent()) {
        return entries;
      }
    }
  }

  private MemberEntry expireIfUnchanged(MemberEntry entry, long requestNanos) {
    long ageNanos = requestNanos - firstSeenNanos.computeIfAbsent(entry, key -> clock.nanoTime());
    boolean expired = entry.expired() || ageNanos > LEASE_DURATION.toNanos();
    return new MemberEntry(entry.member(), entry.renewalCount(), expired);
  }

  private static List<MemberEntry> parseEntries(@Nullable VersionedDocument stored) {
    if (stored == null) {
      return new ArrayList<>();
    }
    IndexMetadata.checkFormat("the target's list of replicas", stored.source());
    return new ArrayList<>(
        Json.read(stored.source().toString(), MembershipDocument.class).entries());
  }
}
