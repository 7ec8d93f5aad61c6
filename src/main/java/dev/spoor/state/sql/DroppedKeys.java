package dev.spoor.state.sql;

import static java.util.stream.Collectors.toMap;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.Table;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Builds the primary keys that unfinished loads have dropped, before their progress is deleted. */
final class DroppedKeys {
  private DroppedKeys() {}

  /** Runs no statement unless one of {@code registrations} awaits its key. */
  static void buildKeys(JdbcSession session, List<TableRegistration> registrations) {
    Map<String, List<String>> keysByTable =
        registrations.stream()
            .filter(table -> LoadProgress.hasDroppedKey(table.state().resumePoint()))
            .collect(toMap(TableRegistration::name, table -> table.storedSchema().key()));
    if (keysByTable.isEmpty()) {
      return;
    }
    Dialect dialect = session.getDialect();
    for (Table table : dialect.getCatalogReader().readSchema(session, Set.of()).tables().values()) {
      List<String> key = keysByTable.get(table.name().toString());
      if (key != null) {
        dialect.getLoadSupport().buildPrimaryKey(session, table.withKey(key));
      }
    }
  }
}
