package dev.spoor.dialect.sqlite;

import static java.util.stream.Collectors.toMap;

import dev.spoor.jdbc.EventKeyParser;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Installs insert-only triggers, since an outer conflict clause overrides those in a trigger. They
 * need only SQLite 3.7, and log a key as a list of SQL literals.
 */
final class SqliteTriggerSupport implements TriggerSupport {
  private static final Pattern KEY_LITERAL =
      Pattern.compile(
          "\\G(?:'((?:[^']++|'')*+)'|X'(\\p{XDigit}*)'|(-?\\d+)|(-?[\\d.eE+-]+))(?:,|$)");

  @Override
  public List<String> buildCreateQueue(JdbcSession session, String queue) {
    // Formatting the time as text would double the cost of an event.
    return List.of(
        """
        create table %s (
          id integer primary key autoincrement,
          table_name text not null,
          pk text not null,
          action text not null,
          ts real not null default (julianday('now')))"""
            .formatted(queue));
  }

  @Override
  public List<TriggerDefinition> buildTriggers(
      JdbcSession session, SchemaSnapshot schema, String queue, List<CapturedColumns> captures) {
    Map<String, List<UniqueIndex>> indexesByTable = UniqueIndex.readByTable(session);
    List<TriggerDefinition> triggers = new ArrayList<>();
    for (CapturedColumns capture : captures) {
      List<UniqueIndex> indexes =
          indexesByTable.getOrDefault(capture.table().name().table(), List.of());
      triggers.addAll(new SqliteTriggerBuilder(session, queue, capture, indexes).buildTriggers());
    }
    return triggers;
  }

  @Override
  public List<TriggerDefinition> listInstalledTriggers(JdbcSession session, SchemaSnapshot schema) {
    Map<String, TableName> canonicalNames =
        schema.tables().keySet().stream()
            .collect(toMap(n -> n.table().toLowerCase(Locale.ROOT), n -> n, (a, b) -> a));
    return session.queryList(
        SqlFragment.of(
            "select name, tbl_name, sql from sqlite_master where type = 'trigger' order by name"),
        row ->
            new TriggerDefinition(
                row.getString(1),
                canonicalNames.getOrDefault(
                    row.getString(2).toLowerCase(Locale.ROOT), TableName.of(row.getString(2))),
                row.getString(3),
                "",
                List.of("drop trigger " + session.quote(row.getString(1)))));
  }

  @Override
  public HistoryTriggerSupport getHistorySupport() {
    return new SqliteHistoryTriggerSupport();
  }

  @Override
  public boolean commitsInOrder() {
    return true;
  }

  @Override
  public @Nullable Key parseEventKey(String pk, List<Column> key, boolean userManaged) {
    if (userManaged) {
      return parseUserManagedKey(pk, key);
    }
    if (key.size() == 1 && pk.length() < 19 && StringUtils.isNumeric(pk)) {
      return new Key(EventKeyParser.parseInteger(pk));
    }
    List<Object> values = new ArrayList<>();
    int end = 0;
    // SQLite formats a REAL inexactly, so such a key is not parsed, which causes a reconcile.
    for (Matcher literal = KEY_LITERAL.matcher(pk);
        literal.find() && literal.group(4) == null;
        end = literal.end()) {
      if (literal.group(1) != null) {
        values.add(literal.group(1).replace("''", "'"));
      } else if (literal.group(2) != null) {
        values.add(HexFormat.of().parseHex(literal.group(2)));
      } else {
        values.add(Long.valueOf(literal.group(3)));
      }
    }
    return end == pk.length() && values.size() == key.size() ? new Key(values.toArray()) : null;
  }

  private static @Nullable Key parseUserManagedKey(String pk, List<Column> key) {
    List<String> parts = key.size() == 1 ? List.of(pk) : EventKeyParser.parseParts(pk);
    if (parts.size() != key.size()) {
      return null;
    }
    Object[] values = new Object[key.size()];
    for (int i = 0; i < values.length; i++) {
      ColumnType type = key.get(i).type();
      if (type.category() == TypeCategory.BINARY || type.category() == TypeCategory.DOUBLE) {
        return null;
      }
      String text = parts.get(i);
      boolean isInteger =
          Affinity.of(type) != Affinity.TEXT
              && text.matches("0|-?[1-9]\\d{0,18}")
              && new BigInteger(text).bitLength() < Long.SIZE;
      values[i] = isInteger ? (Object) Long.valueOf(text) : text;
    }
    return new Key(values);
  }
}
