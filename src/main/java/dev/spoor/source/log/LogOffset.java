package dev.spoor.source.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.CorruptStateException;
import dev.spoor.jdbc.log.LogCheckpoint;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.Offset;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The value of a log's offset. A snapshot does not see transactions in log order, so a pull that
 * reads tables may deliver some transactions after {@code position}, and leave earlier ones.
 *
 * @param position where the next pull starts to read
 * @param minSequence how far it must read, to leave the target in a state that the source had
 * @param delivered the sequences of the delivered transactions after {@code position}
 * @param lastTransaction the last delivered transaction
 * @param staleTables the tables without a key that the next pull must reconcile
 */
record LogOffset(
    LogPosition position,
    long minSequence,
    List<Long> delivered,
    @Nullable LogTransaction lastTransaction,
    List<String> staleTables) {
  private static final int FIELD_COUNT = 6;

  /** Returns the offset of a target that has nothing after {@code position}. */
  static LogOffset startAt(LogPosition position) {
    return new LogOffset(position, position.sequence(), List.of(), null, List.of());
  }

  /** Returns empty for the offset of a new job, or of another kind of source. */
  static Optional<LogOffset> parse(Offset offset) {
    if (!offset.isOfServerLog()) {
      return Optional.empty();
    }
    try {
      String[] fields =
          offset.value().substring(Offset.SERVER_LOG_PREFIX.length()).split(";", FIELD_COUNT);
      List<Long> last = parseList(fields[3], Long::valueOf);
      return Optional.of(
          new LogOffset(
              new LogPosition(Long.parseLong(fields[0]), fields[5]),
              Long.parseLong(fields[1]),
              parseList(fields[2], Long::valueOf),
              last.isEmpty() ? null : new LogTransaction(last.get(0), last.get(1), last.get(2)),
              parseList(fields[4], name -> URLDecoder.decode(name, UTF_8))));
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      throw new CorruptStateException(LogOffset.class);
    }
  }

  private static <T> List<T> parseList(String text, Function<String, T> parser) {
    return Arrays.stream(StringUtils.split(text, ',')).map(parser).toList();
  }

  /** Each pull writes this, so it avoids the cost of JSON binding. */
  Offset toOffset(long pullNumber) {
    LogTransaction last = lastTransaction;
    return new Offset(
        pullNumber,
        Offset.SERVER_LOG_PREFIX
            + position.sequence()
            + ";"
            + minSequence
            + ";"
            + StringUtils.join(delivered, ',')
            + ";"
            + (last == null ? "" : last.sequence() + "," + last.id() + "," + last.commitMicros())
            + ";"
            + staleTables.stream().map(name -> URLEncoder.encode(name, UTF_8)).collect(joining(","))
            + ";"
            + position.context());
  }

  LogCheckpoint toCheckpoint() {
    return new LogCheckpoint(position, lastTransaction);
  }
}
