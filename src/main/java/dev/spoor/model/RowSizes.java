package dev.spoor.model;

/** The row sizes that follow from the size of the heap. */
public final class RowSizes {
  /** Two large rows are in flight at once, one of them in several encodings. */
  public static final int HEAP_SHARE = 16;

  private static final long MAX_MEGABYTES = 1024;

  /** The limit for the text and binary values of one row. */
  public static final int MAX_BYTES =
      (int)
              Math.max(
                  1, Math.min(MAX_MEGABYTES, (Runtime.getRuntime().maxMemory() / HEAP_SHARE) >> 20))
          << 20;

  /** Larger rows are not read ahead. */
  public static final int LARGE_ROW_BYTES = MAX_BYTES / 8;

  private RowSizes() {}
}
