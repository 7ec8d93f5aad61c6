package dev.spoor.jdbc;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A piece of SQL and the values of its parameters. */
public record SqlFragment(String text, List<@Nullable Object> values) {
  public static SqlFragment of(String text, @Nullable Object... values) {
    return new SqlFragment(text, Arrays.asList(values));
  }

  public SqlFragment wrap(String prefix, String suffix) {
    return new SqlFragment(prefix + text + suffix, values);
  }

  public SqlFragment and(SqlFragment other) {
    List<@Nullable Object> allValues = new ArrayList<>(values);
    allValues.addAll(other.values);
    return new SqlFragment(text + " and " + other.text, allValues);
  }
}
