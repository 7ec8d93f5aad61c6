package dev.spoor.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a table between two keys, and optionally between two storage pages.
 *
 * @param after the exclusive lower bound, or null for none
 * @param upTo the inclusive upper bound, or null for none
 * @param firstPage the first page of a range that is read in physical order, or {@link #NO_PAGE}
 * @param endPage the exclusive last page, or {@link #NO_PAGE} for none
 */
public record ScanRange(@Nullable Key after, @Nullable Key upTo, long firstPage, long endPage) {
  public static final long NO_PAGE = -1;
  public static final ScanRange ALL = startAfter(null);

  public static ScanRange startAfter(@Nullable Key key) {
    return new ScanRange(key, null, NO_PAGE, NO_PAGE);
  }

  public boolean isPhysical() {
    return firstPage != NO_PAGE;
  }

  public ScanRange toPhysical() {
    return isPhysical() ? this : new ScanRange(after, upTo, 0, NO_PAGE);
  }

  /** Returns the part up to and including {@code key}, and the rest. */
  public List<ScanRange> splitAtKey(Key key) {
    return List.of(
        new ScanRange(after, key, firstPage, endPage),
        new ScanRange(key, upTo, firstPage, endPage));
  }

  /** Returns the part before {@code page}, and the rest. */
  public List<ScanRange> splitAtPage(long page) {
    return List.of(
        new ScanRange(after, upTo, firstPage, page), new ScanRange(after, upTo, page, endPage));
  }

  /** Whether this range is known to contain {@code key}. Only integers have no collation. */
  public boolean containsInteger(long key) {
    return !isPhysical()
        && (after == null || exceedsBound(key, after))
        && (upTo == null || !exceedsBound(key, upTo));
  }

  /** In SQLite, an integer column can also hold reals, and text, which sorts after all numbers. */
  private static boolean exceedsBound(long key, Key bound) {
    return bound.get(0) instanceof Long integer
        ? key > integer
        : bound.get(0) instanceof Number real && key > real.doubleValue();
  }
}
