package dev.spoor.pipeline;

import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job's {@code steps} route. It has no side effects, and may see a row more than once. */
public interface RowTransform {
  RowTransform NONE = withVersion("");

  /** Returns an identity transform that reports {@code version}, to compute fingerprints. */
  static RowTransform withVersion(String version) {
    return new RowTransform() {
      @Override
      public String getVersion() {
        return version;
      }

      @Override
      public List<? extends Map<?, ?>> transformRows(
          TableName table, List<Map<String, @Nullable Object>> rows) {
        return rows;
      }
    };
  }

  /** Returns a string that changes whenever the route may have; empty if there is no route. */
  String getVersion();

  /**
   * Transforms rows of the source table {@code table}.
   *
   * @param rows maps from column name to value; the list and its maps may be modified
   * @return the rows to write; an empty map is skipped
   */
  List<? extends Map<?, ?>> transformRows(
      TableName table, List<Map<String, @Nullable Object>> rows);

  /**
   * Reads a few source rows of {@code table}, with which to test whether the route works at all.
   */
  default List<Row> readSampleRows(TableMapping table) {
    return List.of();
  }
}
