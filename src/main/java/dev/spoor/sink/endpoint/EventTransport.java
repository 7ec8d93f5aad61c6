package dev.spoor.sink.endpoint;

import java.util.Map;

/** Delivers events to one job's endpoint. Not thread-safe. */
public interface EventTransport {
  /**
   * Sends the events of {@code batch}, and returns once the endpoint has accepted or permanently
   * rejected each of them.
   *
   * @return the reason for each rejected event, by its index in {@code batch}
   * @throws DataStoreException if a retry may succeed; any of the events may have arrived
   * @throws ConfigurationException if the endpoint cannot work as configured
   */
  Map<Integer, String> sendEvents(EventBatch batch);

  /**
   * Whether the destination of {@code batch} has received events before, from any sender. False if
   * the endpoint cannot tell.
   *
   * @throws DataStoreException if a retry may succeed
   */
  default boolean hasEarlierEvents(EventBatch batch) {
    return false;
  }
}
