package dev.spoor.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.Set;

/** Turns a catalog query's boolean columns into a set. */
public final class EnumSetMapper {
  private EnumSetMapper() {}

  /** Returns the {@code flags} whose columns, consecutive from {@code firstColumn}, are true. */
  @SafeVarargs
  public static <T extends Enum<T>> Set<T> readFlags(ResultSet row, int firstColumn, T... flags)
      throws SQLException {
    Set<T> enabledFlags = EnumSet.noneOf(flags[0].getDeclaringClass());
    for (int i = 0; i < flags.length; i++) {
      if (row.getBoolean(firstColumn + i)) {
        enabledFlags.add(flags[i]);
      }
    }
    return enabledFlags;
  }
}
