package dev.spoor.jdbc.log;

/**
 * A committed transaction. The target stores the last one that it has.
 *
 * @param sequence at least the sequence of the position before the transaction, and less than that
 *     of the position after it
 * @param id the engine's transaction id, or 0
 * @param commitMicros the commit time, in microseconds since 1970
 */
public record LogTransaction(long sequence, long id, long commitMicros) {}
