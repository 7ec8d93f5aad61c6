package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import java.util.OptionalLong;

/** Reads a table in physical order, by ranges of storage pages. */
public interface PageScanSupport {
  /** Returns the number of storage pages of {@code table}; empty if it cannot be read by page. */
  OptionalLong countPages(JdbcSession session, Table table);

  /**
   * Returns a condition for the rows on the pages of {@code range}.
   *
   * @param range a physical range of a table for which {@link #countPages} has a result
   */
  String buildPageCondition(ScanRange range);
}
