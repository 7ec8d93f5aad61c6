package dev.spoor.source.dolt;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.model.Offset;

/** The codec of a Dolt source's offset value, which is a commit hash. */
final class DoltOffset {
  private DoltOffset() {}

  /**
   * Returns the commit of {@code offset}. Returns an empty string for the initial offset, another
   * kind of source's offset, and a garbage-collected commit.
   */
  static String resolveCommit(JdbcSession session, Offset offset) {
    CommitReader commitReader = session.getDialect().getCommitReader().orElseThrow();
    return offset.value().matches("[0-9a-v]{32}")
        ? commitReader.resolveRef(session, offset.value()).orElse("")
        : "";
  }

  static Offset advanceTo(Offset offset, String commit) {
    return offset.value().equals(commit) ? offset : new Offset(offset.pullNumber() + 1, commit);
  }
}
