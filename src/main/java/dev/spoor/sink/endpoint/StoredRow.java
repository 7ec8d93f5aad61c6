package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Key;
import dev.spoor.model.RowCodec;
import dev.spoor.state.sql.UnconfirmedEventStore;
import java.nio.ByteBuffer;

/**
 * What the state store or the delivery log keeps of a row.
 *
 * @param key the key as delivered, or the row's digest if the table has no key
 * @param payload the values that a {@link DeliveryTracker} needs for later events; mostly none
 */
record StoredRow(Key key, long hash, Key payload) {
  /** The hash of a row whose last event may or may not have arrived. It equals no source row. */
  static final long UNKNOWN_HASH = 0;

  static final Key NO_PAYLOAD = new Key();

  /** Reverses {@link #encodeKeyAndPayload}. */
  static StoredRow decodeRow(ByteBuffer in, long hash) {
    return new StoredRow(
        new Key(RowCodec.decodeValues(in)), hash, new Key(RowCodec.decodeValues(in)));
  }

  byte[] encodeKeyAndPayload() {
    return EventFormat.concatenateBytes(
        RowCodec.encodeValues(key.values()), RowCodec.encodeValues(payload.values()));
  }

  StoredRow withHash(long newHash) {
    return new StoredRow(key, newHash, payload);
  }

  /** Returns the form that {@link UnconfirmedEventStore} keeps. */
  Key toEvent() {
    return new Key(encodeKeyAndPayload(), hash);
  }

  static StoredRow fromEvent(Key event) {
    return decodeRow(
        ByteBuffer.wrap((byte[]) requireNonNull(event.get(0))),
        (Long) requireNonNull(event.get(1)));
  }
}
