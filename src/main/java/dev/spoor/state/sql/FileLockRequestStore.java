package dev.spoor.state.sql;

import dev.spoor.state.LockRequestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the request beside a database file, which takes no other write during a pull. All jobs of
 * that database share its lock, so each honors the request of another at its checkpoints.
 */
record FileLockRequestStore(Path database, String job) implements LockRequestStore {
  private static final Logger LOG = LoggerFactory.getLogger(FileLockRequestStore.class);

  @Override
  public void saveRequest(Urgency urgency) {
    try {
      Files.writeString(getFile(), urgency == Urgency.IMMEDIATE ? job : "");
    } catch (IOException e) {
      LOG.debug("cannot write the lock request, so the command waits for the end of a pull", e);
    }
  }

  @Override
  public Optional<Urgency> readRequest() {
    try {
      return Optional.of(
          Files.readString(getFile()).equals(job) ? Urgency.IMMEDIATE : Urgency.AT_CHECKPOINT);
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  @Override
  public void deleteRequest() {
    try {
      Files.deleteIfExists(getFile());
    } catch (IOException e) {
      LOG.debug("cannot delete the lock request", e);
    }
  }

  /** Resolves symbolic links, so that all processes use one file. */
  private Path getFile() throws IOException {
    return Path.of(database.toRealPath() + "-spoor-request");
  }
}
