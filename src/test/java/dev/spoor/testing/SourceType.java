package dev.spoor.testing;

import java.util.Locale;

/** An engine, and whether a job reads its server's own log instead of the default one. */
@SuppressWarnings("ImmutableEnumChecker")
public enum SourceType {
  SQLITE(DatabaseType.SQLITE, false),
  POSTGRES(DatabaseType.POSTGRES, false),
  MYSQL(DatabaseType.MYSQL, false),
  DOLT(DatabaseType.DOLT, false),
  WAL(DatabaseType.POSTGRES, true),
  BINLOG(DatabaseType.MYSQL, true);

  public final DatabaseType databaseType;
  public final boolean readsServerLog;

  SourceType(DatabaseType databaseType, boolean readsServerLog) {
    this.databaseType = databaseType;
    this.readsServerLog = readsServerLog;
  }

  public static SourceType forName(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT));
  }

  public TestDatabase createDatabase() {
    return readsServerLog ? databaseType.createLogDatabase() : databaseType.createDatabase();
  }

  /** Returns the name of the job's log, which is also the id of its route template. */
  public String getLog() {
    return readsServerLog ? databaseType.getServerLog() : this == DOLT ? "commits" : "queue";
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
