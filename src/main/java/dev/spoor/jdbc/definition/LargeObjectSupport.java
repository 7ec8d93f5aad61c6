package dev.spoor.jdbc.definition;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Table;
import java.util.List;

/** Copies the values that an engine stores outside of tables, between two of its databases. */
public interface LargeObjectSupport {
  /** Counts the large objects of a database. */
  long countObjects(JdbcSession session);

  /**
   * Copies large objects under their ids, and skips those that {@code target} already has.
   *
   * @param referencingTables the target's tables; unless {@code copyAll}, only the objects that
   *     their rows refer to are copied
   * @return the number of objects that are now equal in both databases
   * @throws dev.spoor.error.ConfigurationException if the target has other content under an id
   */
  long copyObjects(
      ConnectionPool source, ConnectionPool target, List<Table> referencingTables, boolean copyAll);
}
