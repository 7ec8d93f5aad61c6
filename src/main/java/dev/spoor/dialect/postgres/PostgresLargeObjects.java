package dev.spoor.dialect.postgres;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.LargeObjectSupport;
import dev.spoor.jdbc.spi.Dialect.TransactionMode;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Copies large objects in chunks. Each is committed whole or not at all. */
final class PostgresLargeObjects implements LargeObjectSupport {
  private static final int CHUNK_SIZE = 1 << 20;
  private static final int OBJECTS_PER_TRANSACTION = 200;

  @Override
  public long countObjects(JdbcSession session) {
    return Long.parseLong(session.queryString("select count(*) from pg_largeobject_metadata"));
  }

  @Override
  public long copyObjects(
      ConnectionPool source,
      ConnectionPool target,
      List<Table> referencingTables,
      boolean copyAll) {
    long objectCount = 0;
    try (JdbcSession reader = source.beginTransaction(TransactionMode.READ, List.of());
        JdbcSession writer = target.openSession()) {
      List<String> ids = listIds(reader, "0");
      for (; !ids.isEmpty(); ids = listIds(reader, ids.get(ids.size() - 1))) {
        writer.beginTransaction(TransactionMode.WRITE, List.of());
        String idArray = "{" + String.join(",", ids) + "}";
        List<String> existingIds =
            writer.queryStrings(
                "select oid from pg_largeobject_metadata where oid = any (?::oid[])", idArray);
        for (String id : copyAll ? ids : listReferencedIds(writer, referencingTables, idArray)) {
          copyObject(reader, writer, id, existingIds.contains(id));
          objectCount++;
        }
        writer.commit();
      }
    }
    return objectCount;
  }

  private static List<String> listIds(JdbcSession session, String afterId) {
    return session.queryStrings(
        "select oid from pg_largeobject_metadata where oid > ?::oid order by oid limit "
            + OBJECTS_PER_TRANSACTION,
        afterId);
  }

  private static Set<String> listReferencedIds(
      JdbcSession session, List<Table> tables, String idArray) {
    Set<String> ids = new TreeSet<>();
    for (Table table : tables) {
      for (Column column : table.columns()) {
        if (column.type().declared().equals("oid")) {
          String query = "select distinct %1$s::oid from %2$s where %1$s = any (?::oid[])";
          ids.addAll(
              session.queryStrings(
                  query.formatted(session.quote(column.name()), session.quote(table.name())),
                  idArray));
        }
      }
    }
    return ids;
  }

  /** An object that {@code exists} in the target is only compared. */
  private static void copyObject(
      JdbcSession reader, JdbcSession writer, String id, boolean exists) {
    if (!exists) {
      writer.queryString("select lo_create(?::oid)", id);
    }
    byte[] chunk;
    long offset = 0;
    do {
      chunk = readChunk(reader, id, offset);
      if (!exists) {
        writer.queryString("select lo_put(?::oid, ?, ?)", id, offset, chunk);
      } else if (!Arrays.equals(chunk, readChunk(writer, id, offset))) {
        throw new ConfigurationException(
            "the large object " + id + " has other content in the target than in the source",
            "If the target does not need its version, run there: SELECT lo_unlink(" + id + ")");
      }
      offset += CHUNK_SIZE;
    } while (chunk.length == CHUNK_SIZE);
  }

  private static byte[] readChunk(JdbcSession session, String id, long offset) {
    return session
        .queryList(
            SqlFragment.of("select lo_get(?::oid, ?, " + CHUNK_SIZE + ")", id, offset),
            row -> row.getBytes(1))
        .get(0);
  }
}
