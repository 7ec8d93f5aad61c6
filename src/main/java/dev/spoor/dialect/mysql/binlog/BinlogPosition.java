package dev.spoor.dialect.mysql.binlog;

import dev.spoor.error.CorruptStateException;
import dev.spoor.jdbc.log.LogPosition;

/**
 * A point between two transactions, with what identifies the log that it belongs to.
 *
 * @param sequence the file's number, then {@value #OFFSET_BITS} bits for the offset in it
 * @param server the server's UUID, or MariaDB's server id
 * @param fileCreated when the file was created, in seconds since 1970; 0 if that is unknown
 * @param xaSequence where the file's oldest XA transaction starts that awaits its outcome, or 0
 * @param gtid the last transaction that changed the job's tables, or empty if that is unknown
 */
record BinlogPosition(
    long sequence, String server, long fileCreated, long xaSequence, String gtid) {
  /** A file ends only at a commit, so it can outgrow the protocol's 32 bits. */
  private static final int OFFSET_BITS = 40;

  /** Where the events of a file start. */
  static final int FIRST_OFFSET = 4;

  static final long MAX_FILE_NUMBER = Long.MAX_VALUE >> OFFSET_BITS;

  static long toSequence(long fileNumber, long offset) {
    return fileNumber << OFFSET_BITS | offset;
  }

  static long getFileNumber(long sequence) {
    return sequence >> OFFSET_BITS;
  }

  static long getOffset(long sequence) {
    return sequence & ((1L << OFFSET_BITS) - 1);
  }

  static long parseFileNumber(String fileName) {
    return Long.parseLong(fileName.substring(fileName.lastIndexOf('.') + 1));
  }

  static BinlogPosition parse(LogPosition position) {
    String[] fields = position.context().split(" ", -1);
    try {
      return new BinlogPosition(
          position.sequence(),
          fields[0],
          Long.parseLong(fields[1]),
          Long.parseLong(fields[2]),
          fields[3]);
    } catch (NumberFormatException | IndexOutOfBoundsException e) {
      throw new CorruptStateException(LogPosition.class);
    }
  }

  LogPosition toLogPosition() {
    return new LogPosition(sequence, server + " " + fileCreated + " " + xaSequence + " " + gtid);
  }
}
