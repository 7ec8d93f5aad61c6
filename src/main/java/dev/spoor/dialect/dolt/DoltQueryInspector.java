package dev.spoor.dialect.dolt;

import dev.spoor.dialect.mysql.MysqlQueryInspector;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.SqlText;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Dolt stores a view as it was written, so each table that its text names counts as read. */
final class DoltQueryInspector extends MysqlQueryInspector {
  private static final Pattern OTHER_REVISIONS =
      Pattern.compile("\\bas\\s+of\\b|\\bdolt_|\\b(from|join)\\s+\\w+\\.");

  @Override
  public List<View> listViews(JdbcSession session, SchemaSnapshot schema) {
    Map<TableName, String> definitions = new LinkedHashMap<>();
    for (String name : session.queryStrings("show full tables where Table_type = 'VIEW'")) {
      SqlFragment query = SqlFragment.of("show create view " + session.quote(name));
      definitions.put(TableName.of(name), session.queryList(query, row -> row.getString(2)).get(0));
    }
    Set<TableName> relations = new LinkedHashSet<>(schema.tables().keySet());
    relations.addAll(definitions.keySet());
    List<View> views = new ArrayList<>();
    definitions.forEach(
        (name, sql) -> {
          boolean readsOtherRevisions = OTHER_REVISIONS.matcher(SqlText.maskQuotedText(sql)).find();
          views.add(
              new View(
                  name,
                  sql,
                  findNamedRelations(sql, relations),
                  readsOtherRevisions ? "may read another revision or database" : ""));
        });
    return views;
  }

  @Override
  protected String readCharset(JdbcSession session, String query) {
    return "";
  }

  /** Dolt has no stored functions. */
  @Override
  protected Optional<String> findVolatileRoutine(JdbcSession session, List<String> names) {
    return Optional.empty();
  }
}
