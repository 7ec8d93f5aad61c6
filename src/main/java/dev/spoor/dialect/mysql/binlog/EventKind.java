package dev.spoor.dialect.mysql.binlog;

/** What an event means to the reader. Several type codes can have one meaning. */
enum EventKind {
  FORMAT_DESCRIPTION,
  ROTATE,
  STOP,
  HEARTBEAT,
  MYSQL_GTID,
  MARIADB_GTID,
  QUERY,
  COMMIT,
  XA_PREPARE,
  TABLE_MAP,
  INSERT,
  UPDATE,
  DELETE,
  /** A compressed transaction of MySQL. */
  PAYLOAD,
  /** A statement-format LOAD DATA. */
  LOAD,
  /** The server reports that it failed to log some changes. */
  INCIDENT,
  /** Changes no row. */
  IGNORED,
  UNKNOWN;

  static final int MYSQL_NAMED_GTID_CODE = 33;
  static final int PARTIAL_UPDATE_CODE = 39;
  static final int TAGGED_GTID_CODE = 42;

  static EventKind fromCode(int code) {
    return switch (code) {
      case 2, 165 -> QUERY;
      case 3 -> STOP;
      case 4 -> ROTATE;
      case 15 -> FORMAT_DESCRIPTION;
      case 16 -> COMMIT;
      case 18 -> LOAD;
      case 19 -> TABLE_MAP;
      case 23, 30, 166, 169 -> INSERT;
      case 24, 31, PARTIAL_UPDATE_CODE, 167, 170 -> UPDATE;
      case 25, 32, 168, 171 -> DELETE;
      case 26 -> INCIDENT;
      case 27, 41 -> HEARTBEAT;
      case MYSQL_NAMED_GTID_CODE, 34, TAGGED_GTID_CODE -> MYSQL_GTID;
      case 38 -> XA_PREPARE;
      case 40 -> PAYLOAD;
      case 162 -> MARIADB_GTID;
      // A statement's variables and files, comments, GTID lists, checkpoints and cluster views.
      case 5, 9, 11, 13, 14, 17, 28, 29, 35, 36, 37, 160, 161, 163, 164 -> IGNORED;
      default -> UNKNOWN;
    };
  }

  /** Whether MariaDB has compressed the statement or the rows of an event of type {@code code}. */
  static boolean isCompressed(int code) {
    return code >= 165 && code <= 171;
  }

  /** Whether a rows event of type {@code code} has a block of extra data before its columns. */
  static boolean hasExtraData(int code) {
    return (code >= 30 && code <= PARTIAL_UPDATE_CODE) || code >= 169;
  }
}
