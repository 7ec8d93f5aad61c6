package dev.spoor.sink.migration;

import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.model.TableName;
import java.util.Optional;

/**
 * An object that a target table should have.
 *
 * @param deferReason why it waits for cutover, or empty if it is built after the load
 * @param parent the target table that a foreign key references
 */
record PlannedObject(
    TableName table, SchemaObject object, String deferReason, Optional<TableName> parent) {
  boolean isDeferred() {
    return !deferReason.isEmpty();
  }

  PlannedObject withName(String name) {
    return new PlannedObject(
        table, new SchemaObject(object.kind(), name, object.sql()), deferReason, parent);
  }

  String describeObject() {
    return table + ": " + object.kind().describeObject(object.name());
  }
}
