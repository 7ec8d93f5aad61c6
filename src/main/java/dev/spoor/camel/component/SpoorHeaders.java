package dev.spoor.camel.component;

import org.apache.camel.spi.Metadata;

/** The headers of a change. */
public final class SpoorHeaders {
  @Metadata(description = "The job's name.", javaType = "String")
  public static final String JOB = "job";

  @Metadata(description = "The table's name.", javaType = "String")
  public static final String TABLE = "table";

  @Metadata(description = "i for an insert, u for an update, d for a delete.", javaType = "String")
  public static final String ACTION = "action";

  @Metadata(
      description = "The row's key columns with their values. A batch has none.",
      javaType = "java.util.Map")
  public static final String KEY = "key";

  @Metadata(
      description = "With history, the row before the change. A batch has a list of them.",
      javaType = "java.util.Map")
  public static final String BEFORE = "before";

  private SpoorHeaders() {}
}
