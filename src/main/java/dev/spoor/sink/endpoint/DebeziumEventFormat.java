package dev.spoor.sink.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.Column;
import dev.spoor.model.Json;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import dev.spoor.model.debezium.DebeziumEnvelope;
import dev.spoor.model.debezium.DebeziumStruct;
import dev.spoor.model.debezium.DebeziumType;
import dev.spoor.model.partition.EventIdentity;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The format {@code debezium}: Debezium's envelope, with its schema. */
final class DebeziumEventFormat implements EventFormat {
  private static final byte[] OBJECT_END = {'}'};
  private static final byte[] AFTER_FIELD = ",\"after\":".getBytes(UTF_8);

  private final String jobName;
  private final TableName table;
  private final int[] keyIndexes;
  private final DebeziumStruct rowStruct;
  private final DebeziumStruct keyStruct;
  private final byte[] keyPrefix;
  private final byte[] valuePrefix;

  DebeziumEventFormat(String jobName, TableName table, List<Column> fields, int[] keyIndexes) {
    List<Column> keyFields = Arrays.stream(keyIndexes).mapToObj(fields::get).toList();
    String namespace = DebeziumEnvelope.buildNamespace(jobName, table);
    this.jobName = jobName;
    this.table = table;
    this.keyIndexes = keyIndexes;
    this.rowStruct = new DebeziumStruct(namespace + ".Value", fields, Column.listNames(keyFields));
    this.keyStruct = new DebeziumStruct(namespace + ".Key", keyFields, Column.listNames(keyFields));
    this.keyPrefix = formatPrefix(Json.write(keyStruct.buildSchema())).getBytes(UTF_8);
    String envelopeSchema =
        Json.write(DebeziumEnvelope.buildSchema(namespace, rowStruct, keyIndexes.length > 0));
    this.valuePrefix = (formatPrefix(envelopeSchema) + "{\"before\":").getBytes(UTF_8);
  }

  private static String formatPrefix(String schema) {
    return "{\"schema\":" + schema + ",\"payload\":";
  }

  @Override
  public byte[] serializeRow(Row row, JsonBuffer buffer) {
    return rowStruct.serializeValues(row.values(), buffer);
  }

  @Override
  public byte[] serializeKey(Key key, JsonBuffer buffer) {
    return keyStruct.serializeValues(key.values(), buffer);
  }

  /** Like Debezium under PostgreSQL's default replica identity, only the key is not null. */
  @Override
  public byte[] serializeDeletedRow(Key key, JsonBuffer buffer) {
    @Nullable Object[] values = new Object[rowStruct.getTypes().size()];
    for (int i = 0; i < keyIndexes.length; i++) {
      values[keyIndexes[i]] = key.get(i);
    }
    return rowStruct.serializeValues(values, buffer);
  }

  @Override
  public byte[] wrapKey(byte[] keyJson) {
    return EventFormat.concatenateBytes(keyPrefix, keyJson, OBJECT_END);
  }

  @Override
  public Envelope createEnvelope(Operation operation, boolean isLoad, Origin origin) {
    String code = DebeziumEnvelope.getOperationCode(operation, isLoad);
    ObjectNode source = buildSource(code, origin.position(), origin.time());
    byte[] sharedSuffix = formatSuffix(source, code, origin.time());
    return row -> {
      byte[] suffix =
          row.occurrence() == 0
              ? sharedSuffix
              : formatSuffix(addIdentity(source, row, origin.producerId()), code, origin.time());
      return operation == Operation.DELETE
          ? wrapRows(row.rowJson(), null, suffix)
          : wrapRows(null, row.rowJson(), suffix);
    };
  }

  /** A delete whose row is unknown has its key, as in a mirror. */
  @Override
  public byte[] wrapChange(EncodedRow row, Origin origin) {
    EncodedChange encoded = EncodedChange.of(row);
    ChangeRow change = encoded.change();
    String code = DebeziumEnvelope.getOperationCode(change.action(), change.isExisting());
    Instant changeTime =
        change.time() == null
            ? origin.time()
            : OffsetDateTime.parse(change.time().replace(' ', 'T')).toInstant();
    byte[] suffix =
        formatSuffix(
            addIdentity(buildSource(code, origin.position(), changeTime), row, origin.producerId()),
            code,
            origin.time());
    return change.action() == Operation.DELETE
        ? wrapRows(row.rowJson(), null, suffix)
        : wrapRows(encoded.beforeJson(), row.rowJson(), suffix);
  }

  private byte[] wrapRows(byte @Nullable [] before, byte @Nullable [] after, byte[] suffix) {
    return EventFormat.concatenateBytes(
        valuePrefix,
        EventFormat.toJsonOrNull(before),
        AFTER_FIELD,
        EventFormat.toJsonOrNull(after),
        suffix);
  }

  private ObjectNode buildSource(String code, long position, Instant changeTime) {
    return DebeziumEnvelope.buildSource(jobName, table, code.equals("r"), position, changeTime);
  }

  /** Returns a copy of {@code source} that identifies {@code row}, if that has no key. */
  private ObjectNode addIdentity(ObjectNode source, EncodedRow row, long producerId) {
    return row.occurrence() == 0
        ? source
        : DebeziumEnvelope.addIdentity(
            source.deepCopy(),
            new EventIdentity.Occurrence(
                jobName,
                producerId,
                row.key().computeDigest(),
                row.occurrence(),
                row.isUnconfirmed()));
  }

  private static byte[] formatSuffix(ObjectNode source, String code, Instant time) {
    return (",\"source\":"
            + Json.write(source)
            + ",\"op\":\""
            + code
            + "\",\"ts_ms\":"
            + time.toEpochMilli()
            + "}}")
        .getBytes(UTF_8);
  }

  @Override
  public List<String> listFieldTypes() {
    return rowStruct.getTypes().stream().map(DebeziumType::getDisplayName).toList();
  }

  @Override
  public String getSchemaText() {
    return rowStruct.getTypes().toString();
  }
}
