package dev.spoor.source.document;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.DocumentNode;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Table;
import dev.spoor.source.SourcePlanBuilder;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Adds a warning to {@code builder} for each join of a document that will be slow. */
record JoinIndexChecker(JdbcSession session, SourcePlanBuilder builder) {
  void checkJoins(DocumentNode parent) {
    for (DocumentNode child : parent.children()) {
      checkIndex(child.capturedColumns().table(), child.capturedColumns().columns());
      checkIndex(parent.capturedColumns().table(), child.parentColumns());
      if (RootKeyResolver.isOneWayJoin(parent, child)) {
        builder.addWarning(
            "%s joins %s under a looser collation, so each change of it compares every document. Give both sides one collation."
                .formatted(child.mapping().getTableName(), parent.mapping().getTableName()));
      }
      checkJoins(child);
    }
  }

  private void checkIndex(Table table, List<String> columns) {
    if (!table.hasFlag(Table.Flag.VIEW)
        && (table.hasFlag(Table.Flag.DECLARED_KEY)
            || table.key().stream().limit(1).noneMatch(columns::contains))
        && readLeadingIndexColumns(table).stream().noneMatch(columns::contains)) {
      String indexName = session.quote(table.name().table() + "_" + String.join("_", columns));
      builder.addWarning(
          "%s has no index on the join column %s, so a change can read the whole table. Run: CREATE INDEX %s ON %s (%s)"
              .formatted(
                  table.name(),
                  String.join(", ", columns),
                  indexName,
                  session.quote(table.name()),
                  session.quote(columns)));
    }
  }

  private Set<String> readLeadingIndexColumns(Table table) {
    return session.withConnection(
        connection -> {
          DatabaseMetaData metadata = connection.getMetaData();
          String schemaName = builder.getCatalog().resolveSchemaName(table.name());
          boolean hasSchemas = metadata.supportsSchemasInTableDefinitions();
          Set<String> columns = new HashSet<>();
          try (ResultSet row =
              metadata.getIndexInfo(
                  hasSchemas ? null : schemaName,
                  hasSchemas ? schemaName : null,
                  table.name().table(),
                  false,
                  true)) {
            while (row.next()) {
              if (row.getInt("ORDINAL_POSITION") == 1) {
                columns.add(requireNonNullElse(row.getString("COLUMN_NAME"), ""));
              }
            }
          }
          return columns;
        });
  }
}
