package dev.spoor.jdbc.definition;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.List;

/** Reads and creates partitions that are tables of their own. It is stateless. */
public interface PartitionSupport {
  /** The element of {@link TableDefinition#omissions} for a partitioned table. */
  String OMISSION = "partitioning";

  /**
   * A partition, which may be partitioned again.
   *
   * @param bound the SQL that says which rows it holds
   * @param key the SQL of its own partition key, or empty
   */
  record Partition(TableName name, TableName parent, String bound, String key) {
    public boolean isDefault() {
      return bound.equals("DEFAULT");
    }
  }

  /**
   * How a table is partitioned.
   *
   * @param key the SQL of the partition key; empty if the table is not partitioned
   * @param partitions with parents before their children
   * @param managed whether {@link #buildCreatePartition} created every partition
   */
  record Layout(String key, List<Partition> partitions, boolean managed) {}

  /** Returns the layout of the existing {@code table}. */
  Layout readLayout(JdbcSession session, TableName table);

  /**
   * Returns the statements of one transaction that replaces {@code table} with an empty one, which
   * is partitioned by {@code key} unless that is empty. They fail if {@code table} has rows,
   * triggers or a secondary index.
   */
  List<String> buildReplaceTable(JdbcSession session, Table table, String key);

  /** Returns the statements that create {@code partition} under its parent. */
  List<String> buildCreatePartition(JdbcSession session, Partition partition);
}
