package dev.spoor.jdbc.definition;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.RowCodec;

/** Derives the names of objects in a target. */
public final class ObjectNames {
  private static final int HASH_LENGTH = 8;

  private ObjectNames() {}

  /** Returns {@code name}, or its start and its hash if the session's engine would truncate it. */
  public static String shortenName(JdbcSession session, String name) {
    return shortenName(session.getDialect(), name);
  }

  public static String shortenName(Dialect dialect, String name) {
    String suffix = "_" + RowCodec.hashText(name).substring(0, HASH_LENGTH);
    String start = name;
    String result = name;
    while (dialect.getDdlGenerator().isTooLong(result)) {
      start = start.substring(0, start.offsetByCodePoints(start.length(), -1));
      result = start + suffix;
    }
    return result;
  }
}
