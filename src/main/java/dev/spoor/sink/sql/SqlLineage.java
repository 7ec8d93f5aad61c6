package dev.spoor.sink.sql;

import dev.spoor.config.DocumentNode;
import dev.spoor.config.DocumentResolver;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.DatabaseIdentity;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.sink.Lineage;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.sql.LineageStore;
import dev.spoor.state.sql.UpstreamTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The upstream tables of a job's target tables. Each job extends the lineage that its source holds
 * and stores the result in its target, so that a job can detect a replication loop of any length
 * from its own two databases.
 */
final class SqlLineage implements Lineage {
  private final Function<ConnectionRole, Map<String, String>> listQueues;
  private final JobConfig job;
  private final String pairingId;
  private final ConnectionPool source;
  private final ConnectionPool target;
  private final SchemaSnapshot sourceSchema;
  private final SqlSinkPlan plan;
  private final Map<String, List<UpstreamTable>> sourceLineage;
  private final Map<TableName, List<TableName>> documentTables = new HashMap<>();

  /** Reads the source's lineage, and changes nothing. */
  SqlLineage(
      JobConfig job,
      String pairingId,
      SchemaSnapshot sourceSchema,
      ConnectionPool target,
      SqlSinkPlan plan,
      Function<ConnectionRole, Map<String, String>> listQueues) {
    this.listQueues = listQueues;
    this.job = job;
    this.pairingId = pairingId;
    this.source =
        ConnectionPool.getShared(target.getContext(), job.source(), ConnectionRole.SOURCE);
    this.target = target;
    this.sourceSchema = sourceSchema;
    this.plan = plan;
    this.sourceLineage = readSourceLineage();
    for (DocumentNode root : DocumentResolver.resolveDocuments(job, sourceSchema)) {
      Stream<TableName> names =
          root.streamNodes().map(node -> node.capturedColumns().table().name());
      documentTables.put(TableName.of(root.field()), names.distinct().toList());
    }
  }

  @Override
  public List<String> findLoops() {
    List<TargetTable> chainedTables =
        plan.listTables().stream()
            .filter(table -> plan.schema().findTable(table.name()).isPresent())
            .filter(table -> !listIndirectUpstream(table).isEmpty())
            .toList();
    if (chainedTables.isEmpty()) {
      return List.of();
    }
    LoopDetector detector = new LoopDetector(job, listQueues, target, plan.schema());
    return chainedTables.stream()
        .flatMap(table -> detector.describeLoop(table, listIndirectUpstream(table)).stream())
        .toList();
  }

  @Override
  public boolean isOutdated() {
    return !sourceLineage.equals(readSourceLineage());
  }

  @Override
  public void save() {
    String identity = isSourceReadOnly() ? "" : DatabaseIdentity.readIdentity(source);
    String address = hashAddress(source);
    Map<String, List<UpstreamTable>> tables = new TreeMap<>();
    for (TargetTable targetTable : plan.listTables()) {
      List<UpstreamTable> upstream = new ArrayList<>();
      for (TableName table : listSourceTables(targetTable)) {
        String schema = sourceSchema.resolveSchemaName(table);
        upstream.add(
            new UpstreamTable(job.name(), pairingId, identity, address, schema, table.table()));
      }
      upstream.addAll(listIndirectUpstream(targetTable));
      tables.put(targetTable.name().toString(), upstream.stream().distinct().toList());
    }
    new LineageStore(target).saveEntry(job.name(), new LineageStore.Entry(pairingId, tables));
  }

  static String hashAddress(ConnectionPool pool) {
    return RowCodec.hashText(pool.getAddress().toString());
  }

  /** Dolt is never a target, so it is never part of a loop. */
  private boolean isSourceReadOnly() {
    return source.getDialect().getCommitReader().isPresent();
  }

  private Map<String, List<UpstreamTable>> readSourceLineage() {
    return isSourceReadOnly() ? Map.of() : new LineageStore(source).readUpstreamTables();
  }

  private List<TableName> listSourceTables(TargetTable targetTable) {
    return documentTables.getOrDefault(
        targetTable.getSourceName(), List.of(targetTable.getSourceName()));
  }

  private List<UpstreamTable> listIndirectUpstream(TargetTable targetTable) {
    return listSourceTables(targetTable).stream()
        .flatMap(table -> sourceLineage.getOrDefault(table.toString(), List.of()).stream())
        .toList();
  }
}
