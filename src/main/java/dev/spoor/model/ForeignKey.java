package dev.spoor.model;

import java.util.List;

/**
 * A reference from some columns of one table to those of another.
 *
 * @param deferred whether the engine only checks it at commit, and cannot be told otherwise
 */
public record ForeignKey(
    TableName child,
    List<String> columns,
    TableName parent,
    List<String> parentColumns,
    ReferentialAction onDelete,
    ReferentialAction onUpdate,
    boolean deferred) {
  /** What a change of the parent does to its children. */
  public enum ReferentialAction {
    RESTRICT,
    CASCADE,
    /** Set null, or set default. */
    SET_NULL_OR_DEFAULT;

    public static ReferentialAction parse(String sql) {
      return sql.equals("CASCADE")
          ? CASCADE
          : sql.startsWith("SET") ? SET_NULL_OR_DEFAULT : RESTRICT;
    }
  }
}
