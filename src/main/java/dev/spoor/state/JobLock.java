package dev.spoor.state;

/** Prevents other processes from pulling for a job. Closing it is idempotent. */
public interface JobLock extends AutoCloseable {
  @Override
  void close();
}
