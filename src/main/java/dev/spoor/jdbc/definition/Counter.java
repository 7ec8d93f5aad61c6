package dev.spoor.jdbc.definition;

import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.Optional;

/**
 * A sequence, or the counter of a generated key. A sequence has one for each column that uses it.
 *
 * @param table the table of {@code column}; for a sequence by itself, the sequence's name
 * @param column the column that it fills, or empty for a sequence by itself
 * @param sequence the quoted name of the sequence, or empty if the counter is part of its table
 * @param nextValue empty if the account may not read it
 * @param createSql creates the sequence in the same engine; empty if a column owns it
 */
public record Counter(
    TableName table,
    String column,
    String sequence,
    Optional<BigInteger> nextValue,
    long increment,
    String createSql) {

  /** Returns the counter that is part of {@code table}. */
  public static Counter forColumn(TableName table, String column, BigInteger nextValue) {
    return new Counter(table, column, "", Optional.of(nextValue), 1, "");
  }
}
