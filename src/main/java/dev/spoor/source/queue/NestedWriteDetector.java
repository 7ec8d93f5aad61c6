package dev.spoor.source.queue;

import java.util.HashSet;
import java.util.Set;

/**
 * Finds a SQLite write whose candidates may be outdated: an application's {@code BEFORE} trigger
 * wrote the same table after they were logged. Only a comparison can tell which rows it then
 * evicted.
 */
final class NestedWriteDetector {
  /** The groups that have begun and are not confirmed. */
  private final Set<String> openGroups = new HashSet<>();

  private final Set<String> groupsWithCandidates = new HashSet<>();

  /** Whether an update has followed the candidates of the latest insert. */
  private boolean hasUpdateInInsert;

  /** The groups that have begun again while they had candidates. A skipped write does that too. */
  private final Set<String> restartedGroups = new HashSet<>();

  /** Ignores the groups of MySQL's cascades, which are not named after a kind of change. */
  void beginGroup(String name) {
    if (name.equals("i") || name.equals("u")) {
      openGroups.add(name);
      hasUpdateInInsert &= name.equals("u");
      if (groupsWithCandidates.remove(name)) {
        restartedGroups.add(name);
      }
    }
  }

  void addCandidate(String groupName) {
    if (openGroups.contains(groupName)) {
      groupsWithCandidates.add(groupName);
    }
  }

  /**
   * Returns whether the candidates that a change of this {@code changeKind} confirms may be
   * outdated.
   */
  boolean addChange(byte changeKind) {
    if (openGroups.isEmpty() && restartedGroups.isEmpty()) {
      return false;
    }
    String kind = Character.toString(changeKind);
    boolean isOutdated =
        openGroups.remove(kind)
            ? hasUpdateInInsert && kind.equals("i")
            : restartedGroups.contains(kind);
    groupsWithCandidates.remove(kind);
    hasUpdateInInsert |= kind.equals("u") && groupsWithCandidates.contains("i");
    return isOutdated;
  }
}
