package dev.spoor.dialect.sqlite;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.Clock;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.spi.DatabaseFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Map;

/** A database file. It is never opened here: closing it would drop this process's locks on it. */
final class SqliteFile implements DatabaseFile {
  static final ConnectionUri MEMORY = new ConnectionUri(SqliteDialect.NAME, ":memory:", Map.of());

  private static final long IDLE_MILLIS = 2000;
  private static final String CREATE_HINT = "Check that its directory exists and is writable.";

  private final Path path;

  SqliteFile(ConnectionUri address) {
    this.path = Path.of(address.getLocation());
  }

  @Override
  public boolean exists() {
    return Files.exists(path);
  }

  @Override
  public void createFile() {
    try {
      if (!Files.isDirectory(path.resolveSibling("."))) {
        Files.createDirectories(path.getParent());
      }
      Files.createFile(path);
    } catch (IOException e) {
      if (!exists()) {
        throw new ConfigurationException("cannot create " + path, CREATE_HINT, e);
      }
    }
  }

  @Override
  public ConnectionUri getEmptyAddress() {
    if (!Files.isWritable(path.resolveSibling("."))) {
      throw new ConfigurationException("cannot create " + path, CREATE_HINT);
    }
    return MEMORY;
  }

  @Override
  public String getFileId() {
    try {
      return requireNonNullElse(
              Files.readAttributes(path, BasicFileAttributes.class).fileKey(), path)
          .toString();
    } catch (IOException e) {
      throw new ConfigurationException(
          "cannot read " + path, "Check the path and its permissions.", e);
    }
  }

  @Override
  public String getVersion() {
    return String.valueOf(isIdle() ? getLastModifiedMillis() : Clock.SYSTEM.nanoTime());
  }

  @Override
  public boolean isIdle() {
    // The file system sets modification times from the system clock, not the context's.
    return Math.abs(Clock.SYSTEM.now().toEpochMilli() - getLastModifiedMillis()) > IDLE_MILLIS;
  }

  private long getLastModifiedMillis() {
    return Math.max(path.toFile().lastModified(), Path.of(path + "-wal").toFile().lastModified());
  }
}
