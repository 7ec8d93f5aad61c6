package dev.spoor.jdbc.spi;

import dev.spoor.model.RowSizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * The SQL with which a query withholds a column of unbounded size once the row's earlier columns
 * exceed {@link RowSizes#MAX_BYTES}. A driver buffers a whole row.
 *
 * @param isLarge a cheap condition that is false for a value that is too small to matter
 * @param byteCount the size of the value as it is sent
 * @param marker {@link RowSizeLimit#MARKER} in the column's type
 */
public record SizeProbe(String isLarge, String byteCount, String marker) {
  /** A value up to this size is never withheld, so that a row of such values costs no sum. */
  public static final int SMALL_VALUE_BYTES = RowSizes.MAX_BYTES / 64;

  /** Bounds the size of a query on a wide table, whose sums then cover only the nearest columns. */
  private static final int MAX_TERM_COUNT = 400;

  private static final int MIN_WINDOW_SIZE = 2;

  /**
   * Returns the select list of {@code expressions}, each of which has an element in {@code probes}.
   */
  static String buildSelectList(List<String> expressions, List<Optional<SizeProbe>> probes) {
    long probeCount = probes.stream().filter(Optional::isPresent).count();
    int windowSize = (int) Math.max(MIN_WINDOW_SIZE, MAX_TERM_COUNT / Math.max(1, probeCount));
    List<String> terms = new ArrayList<>();
    StringJoiner selectList = new StringJoiner(", ");
    for (int i = 0; i < expressions.size(); i++) {
      SizeProbe probe = probes.get(i).orElse(null);
      String expression = expressions.get(i);
      if (probe != null) {
        if (terms.size() >= MIN_WINDOW_SIZE) {
          String sum =
              String.join(
                  " + ", terms.subList(Math.max(0, terms.size() - windowSize), terms.size()));
          expression =
              "case when %s and %s > %s then %s else %s end"
                  .formatted(probe.isLarge, sum, RowSizes.MAX_BYTES, probe.marker, expression);
        }
        terms.add("coalesce(" + probe.byteCount + ", 0)");
      }
      selectList.add(expression);
    }
    return selectList.toString();
  }
}
