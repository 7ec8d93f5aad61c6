package dev.spoor.jdbc.spi;

import dev.spoor.config.ConnectionUri;

/** The files of a database that has no server. */
public interface DatabaseFile {
  boolean exists();

  /** Creates an empty database at this location. */
  void createFile();

  /** Returns the address of an empty in-memory database. */
  ConnectionUri getEmptyAddress();

  /** Returns an id that changes when the file is replaced, which open connections do not notice. */
  String getFileId();

  /** Returns a value that changes after any write, and on every call while the file is not idle. */
  String getVersion();

  /** Whether a write is unlikely to fail a transaction of the application's right now. */
  boolean isIdle();
}
