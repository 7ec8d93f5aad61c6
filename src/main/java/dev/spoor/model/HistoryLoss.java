package dev.spoor.model;

/**
 * Something that a history lacks, and that no comparison with the source can find.
 *
 * @param table may be a table or a partition that the job no longer has
 * @param reason follows "the history has a gap:" in the alert
 */
public record HistoryLoss(TableName table, String reason) {
  public static HistoryLoss ofDroppedTable(TableName table) {
    return new HistoryLoss(
        table, "it was dropped or renamed before its last changes were delivered");
  }

  public static HistoryLoss ofDroppedColumn(TableName table, String column) {
    return new HistoryLoss(
        table,
        "the column " + column + " was dropped or renamed before its last values were delivered");
  }
}
