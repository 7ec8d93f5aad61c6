package dev.spoor.sink.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.model.Column;
import dev.spoor.model.Json;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import java.util.List;

/** The format {@code json}: an object with the table, action, key, row and position. */
final class JsonEventFormat implements EventFormat {
  private static final byte[] ROW_FIELD = ",\"row\":".getBytes(UTF_8);
  private static final byte[] BEFORE_FIELD = ",\"before\":".getBytes(UTF_8);

  private final String tableJson;
  private final List<Column> fields;
  private final JsonRowSerializer rowSerializer;
  private final JsonRowSerializer keySerializer;

  JsonEventFormat(TableName table, List<Column> fields, List<Column> keyFields) {
    this.tableJson = Json.write(table.toString());
    this.fields = fields;
    this.rowSerializer = new JsonRowSerializer(fields);
    this.keySerializer = new JsonRowSerializer(keyFields);
  }

  @Override
  public byte[] serializeRow(Row row, JsonBuffer buffer) {
    return rowSerializer.serializeRow(row, buffer);
  }

  @Override
  public byte[] serializeKey(Key key, JsonBuffer buffer) {
    return keySerializer.serializeRow(key, buffer);
  }

  @Override
  public byte[] serializeDeletedRow(Key key, JsonBuffer buffer) {
    return "null".getBytes(UTF_8);
  }

  @Override
  public byte[] wrapKey(byte[] keyJson) {
    return keyJson;
  }

  @Override
  public Envelope createEnvelope(Operation operation, boolean isLoad, Origin origin) {
    byte[] prefix = formatPrefix(operation);
    byte[] suffix = formatSuffix(0, origin.position());
    return row ->
        EventFormat.concatenateBytes(
            prefix,
            row.keyJson(),
            ROW_FIELD,
            row.rowJson(),
            row.occurrence() == 0 ? suffix : formatSuffix(row.occurrence(), origin.position()));
  }

  /** Without a key, a delete has its row, as in a mirror. */
  @Override
  public byte[] wrapChange(EncodedRow row, Origin origin) {
    EncodedChange encoded = EncodedChange.of(row);
    Operation action = encoded.change().action();
    return EventFormat.concatenateBytes(
        formatPrefix(action),
        row.keyJson(),
        ROW_FIELD,
        EventFormat.toJsonOrNull(
            action == Operation.DELETE && row.occurrence() == 0 ? null : row.rowJson()),
        BEFORE_FIELD,
        EventFormat.toJsonOrNull(encoded.beforeJson()),
        formatSuffix(row.occurrence(), origin.position()));
  }

  private byte[] formatPrefix(Operation operation) {
    return ("{\"table\":" + tableJson + ",\"action\":\"" + operation.getCode() + "\",\"key\":")
        .getBytes(UTF_8);
  }

  private static byte[] formatSuffix(long occurrence, long position) {
    return ((occurrence == 0 ? "" : ",\"occurrence\":" + occurrence)
            + ",\"position\":"
            + position
            + "}")
        .getBytes(UTF_8);
  }

  @Override
  public List<String> listFieldTypes() {
    return fields.stream().map(JsonEventFormat::describeType).toList();
  }

  private static String describeType(Column field) {
    return switch (field.getCategory()) {
      case BOOLEAN -> "boolean";
      case INTEGER, DECIMAL, FLOAT, DOUBLE -> "number";
      case BINARY, BITS -> "base64 string";
      case JSON, ANY -> "any JSON value";
      default -> "string";
    };
  }

  @Override
  public String getSchemaText() {
    return "";
  }
}
