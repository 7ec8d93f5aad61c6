package dev.spoor.state.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.Key;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.state.JobLock;
import dev.spoor.state.PartitionStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A job's progress in {@code spoor_offsets}. Each method uses a session of its own. */
public record SqlPartitionStore(ConnectionPool pool, String job) implements PartitionStore {
  /** The topic of the key entries that list the job's replicas. */
  private static final String REPLICAS = "";

  private static final RetryPolicy FILE_LOCK_RETRY =
      new RetryPolicy(Duration.ofMillis(10), Duration.ofMillis(100), Duration.ofSeconds(5));

  @Override
  public Map<String, TopicProgress> loadProgress() {
    return exists() ? query(PartitionTables::loadProgress) : Map.of();
  }

  private boolean exists() {
    return pool.exists()
        && query(tables -> StateSchema.hasTable(tables.session(), StateSchema.OFFSETS));
  }

  @Override
  public void updateTopic(String topic, Consumer<TopicProgress> update) {
    runInTransaction(
        tables -> {
          TopicProgress progress = tables.lockTopic(topic);
          update.accept(progress);
          tables.saveProgress(Map.of(topic, progress), Set.of(topic));
        });
  }

  @Override
  public JobLock lockSchema() {
    if (pool.getDatabaseFile().isPresent()) {
      return lockFile();
    }
    StateSchema.createTable(pool, StateSchema.KEYS);
    StateSchema.createTable(pool, StateSchema.OFFSETS);
    JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of());
    try {
      new PartitionTables(session, job).lockSchema();
      return session::close;
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** A database file has one writer, so a lock within it would block its holder's own DDL. */
  private JobLock lockFile() {
    if (!pool.exists()) {
      pool.getDatabaseFile().orElseThrow().createFile();
    }
    Path path = Path.of(pool.getAddress().getLocation() + "-spoor-schema");
    AtomicReference<FileChannel> holder = new AtomicReference<>();
    if (!FILE_LOCK_RETRY.pollUntil(pool.getContext().getClock(), () -> tryLockFile(path, holder))) {
      throw pool.createError(ErrorCategory.BUSY, "another replica is changing the job's tables");
    }
    return () -> closeChannel(requireNonNull(holder.get()));
  }

  private static boolean tryLockFile(Path path, AtomicReference<FileChannel> holder) {
    try {
      FileChannel channel =
          FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      try {
        holder.set(channel.tryLock() == null ? null : channel);
      } catch (java.nio.channels.OverlappingFileLockException e) {
        holder.set(null);
      } finally {
        if (holder.get() == null) {
          channel.close();
        }
      }
      return holder.get() != null;
    } catch (IOException e) {
      throw new ConfigurationException(
          "cannot lock " + path, "Check that its directory is writable.", e);
    }
  }

  private static void closeChannel(FileChannel channel) {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void saveCaughtUp(Optional<Instant> time) {
    String assignment =
        time.map(instant -> ", caught_up_ms = " + instant.toEpochMilli()).orElse("");
    runInTransaction(
        tables ->
            tables
                .session()
                .execute(
                    SqlFragment.of(
                        "update spoor_jobs set error = ''" + assignment + " where job = ?", job)));
  }

  @Override
  public boolean hasKeyEntries(long millis) {
    String sql = "select 1 from spoor_keys where job = ? and topic <> '' and at_ms < ? limit 1";
    return query(tables -> !tables.session().queryStrings(sql, job, millis).isEmpty());
  }

  @Override
  public void deleteKeyEntries(String topic, long millis) {
    runInTransaction(tables -> tables.deleteKeyEntries(topic, " and at_ms < " + millis));
  }

  @Override
  public void saveMembership(boolean isMember) {
    if (pool.getDialect() instanceof ServerDialect) {
      String instanceId = pool.getContext().getInstanceId();
      long id = new Key(instanceId).computeDigest();
      runInTransaction(
          tables -> {
            if (isMember) {
              tables.saveKeyEntries(REPLICAS, Map.of(id, instanceId));
            } else {
              tables.deleteKeyEntries(REPLICAS, " and id = " + id);
            }
          });
    }
  }

  /** The records are read before the members, so that a replica which joins in between stays. */
  @Override
  public void evictReplicas(Supplier<Predicate<String>> readMembers) {
    if (!(pool.getDialect() instanceof ServerDialect) || !exists()) {
      return;
    }
    Map<Long, String> replicas = query(tables -> tables.queryKeyEntries(REPLICAS, ""));
    replicas.values().remove(pool.getContext().getInstanceId());
    if (!replicas.isEmpty()) {
      replicas.values().removeIf(readMembers.get());
      replicas.values().forEach(pool::terminateSessions);
      replicas
          .keySet()
          .forEach(
              id ->
                  runInTransaction(tables -> tables.deleteKeyEntries(REPLICAS, " and id = " + id)));
    }
  }

  @Override
  public void deleteState() {
    if (exists()) {
      runInTransaction(
          tables ->
              Stream.of("spoor_offsets", "spoor_keys")
                  .forEach(
                      table ->
                          tables
                              .session()
                              .execute(
                                  SqlFragment.of("delete from " + table + " where job = ?", job))));
    }
  }

  private <T> T query(Function<PartitionTables, T> query) {
    try (JdbcSession session = pool.openSession()) {
      return query.apply(new PartitionTables(session, job));
    }
  }

  private void runInTransaction(Consumer<PartitionTables> update) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of())) {
      update.accept(new PartitionTables(session, job));
      session.commit();
    }
  }
}
