package dev.spoor.source.dolt;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.DocumentResolver;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Offset;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourcePlanBuilder;
import dev.spoor.source.SourceSnapshot;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows the commits of a Dolt branch for one job. */
public final class DoltSource implements ChangeSource {
  private static final Pattern PULLS_TABLE_NAME =
      Pattern.compile("([\\w-]+)(?:/([\\w./-]+))?\\.(\\w+)");

  private final JobConfig job;
  private final ConnectionPool pool;
  private final CommitReader commitReader;
  private final String branch;
  private final String pullsTable;
  private final SourceBinding binding;
  private volatile String deliveredCommit = "";

  /** The latest plan's tables, for {@link #getBacklog}. */
  private volatile List<TableMapping> latestMappings = List.of();

  private String checkedVersion = "";
  private String recordedCommit = "";

  DoltSource(JobConfig job, ConnectionPool pool, SourceBinding binding) {
    this.job = job;
    this.pool = pool;
    this.commitReader = pool.getDialect().getCommitReader().orElseThrow();
    this.binding = binding;
    if (job.install() != JobConfig.InstallMode.AUTO) {
      throw new ConfigurationException(
          "the source is Dolt, which needs nothing installed", "Leave out the install setting.");
    } else if (job.capture().history() && !job.documents().isEmpty()) {
      throw new ConfigurationException(
          "a history lists the changes of tables, not of documents", "Use two jobs.");
    }
    try (JdbcSession session = pool.openSession()) {
      this.branch =
          job.capture().branch().isEmpty()
              ? commitReader.getDefaultBranch(session)
              : job.capture().branch();
      this.pullsTable =
          job.capture().pulls().isEmpty() ? "" : quotePullsTable(session, job.capture().pulls());
    }
  }

  /** An insert into the followed branch would need a commit, which would cause another insert. */
  private String quotePullsTable(JdbcSession session, String input) {
    Matcher name = PULLS_TABLE_NAME.matcher(input);
    if (!name.matches() || isFollowedBranch(session, name.group(1), name.group(2))) {
      throw new ConfigurationException(
          "pulls must name a table outside the branch that the job follows",
          "Write it like other_db.pulls or db/other_branch.pulls.");
    }
    return session.quote(new TableName(input.substring(0, name.start(3) - 1), name.group(3)));
  }

  private boolean isFollowedBranch(JdbcSession session, String database, @Nullable String ref) {
    String sourceDatabase = session.queryString("select database()").replaceFirst("/.*", "");
    return sourceDatabase.equalsIgnoreCase(database)
        && branch.equalsIgnoreCase(requireNonNullElse(ref, commitReader.getDefaultBranch(session)));
  }

  @Override
  public String getTemplateId() {
    return CaptureConfig.COMMITS;
  }

  @Override
  public Map<String, String> getTemplateParameters() {
    return pullsTable.isEmpty() ? Map.of() : Map.of("pulls", pullsTable);
  }

  /** For the route's poll. */
  public String branch() {
    return branch;
  }

  /** For the route's poll: the commit that the target is known to be at. */
  public String delivered() {
    return deliveredCommit;
  }

  @Override
  public SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables) {
    try (JdbcSession session = pool.openSession()) {
      List<String> refs = commitReader.listRefs(session);
      if (!refs.contains(branch)) {
        throw new ConfigurationException(
            "the source has no branch or tag \"" + ValueFormatter.formatForMessage(branch) + "\"",
            ConfigurationException.suggestName(branch, refs));
      }
      String head = resolveHead(session);

      Set<String> recordedCommits = readRecordedCommits(session);
      commitReader.checkOutCommit(session, head);
      SourcePlanBuilder builder = new SourcePlanBuilder(session, Set.of());
      SchemaSnapshot catalog = builder.getCatalog();
      CommitHistoryPlanner historyPlanner =
          job.capture().history()
              ? new CommitHistoryPlanner(session, job.capture().since(), recordedCommits, binding)
              : null;
      SchemaSnapshot schema =
          historyPlanner == null
              ? catalog
              : historyPlanner.mergeSchemas(session, catalog, offset, head);
      if (schema.tables().isEmpty() && knownTables.isEmpty()) {
        throw new ConfigurationException(
            branch + " has no committed table that this account may read",
            "Commit one with dolt_commit, or grant SELECT on it.");
      }
      List<TableMapping> mappings = builder.selectTables(job, schema, knownTables);
      commitReader.checkOutCommit(session, head);
      builder.checkReadable(
          mappings.stream().filter(mapping -> hasColumns(catalog, mapping)).toList());
      if (historyPlanner == null) {
        builder.addTableWarnings();
        for (TableMapping mapping : mappings) {
          if (!mapping.table().hasFlag(Table.Flag.DECLARED_KEY)
              && !commitReader.canDiff(mapping.table())) {
            builder.addWarning(
                mapping.getTableName()
                    + " has a case-insensitive or computed column, or one named commit, so each change compares the whole table.");
          }
        }
      } else {
        builder.replaceMappings(CommitHistoryPlanner::toHistoryMapping);
      }
      schema
          .tables()
          .values()
          .forEach(table -> builder.setCaptureVersion(table.name(), table.schemaVersion()));
      latestMappings = mappings;
      return builder.buildPlan(SourcePlan.Continuity.INTACT, historyPlanner);
    }
  }

  private static boolean hasColumns(SchemaSnapshot catalog, TableMapping mapping) {
    Optional<Table> table = catalog.findTable(mapping.getTableName());
    return table.isPresent()
        && table
            .get()
            .columns()
            .containsAll(
                mapping.columns().stream().filter(column -> !column.isComputed()).toList());
  }

  @Override
  public SourceSnapshot openSnapshot(SourcePlan sourcePlan) {
    JdbcSession session = pool.openSession();
    try {
      String head = resolveHead(session);
      commitReader.checkOutCommit(session, head);
      Acknowledgement acknowledgement =
          Acknowledgement.of(
              () -> deliveredCommit = head,
              (sql, parameters) -> recordCommits(head, sql, parameters));
      if (job.capture().history()) {
        return new HistorySnapshot(session, sourcePlan, head, acknowledgement);
      }
      List<CapturedColumns> captures =
          DocumentResolver.listCapturedColumns(job, sourcePlan.schema(), List.of());
      CommitSnapshot snapshot =
          new HeadDiffSnapshot(session, sourcePlan, head, acknowledgement, captures);
      // A diff is only correct between equal schemas, so each new head is checked.
      String version = head + sourcePlan.schema().schemaVersion();
      if (!checkedVersion.equals(version) && !snapshot.hasPlannedSchema()) {
        throw new StalePlanException.SchemaChanged("the source's schema changed");
      }
      checkedVersion = version;
      return snapshot;
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  private String resolveHead(JdbcSession session) {
    return commitReader
        .resolveRef(session, branch)
        .orElseThrow(() -> new StalePlanException.SchemaChanged(branch + " no longer exists"));
  }

  /** Returns the commits that the user's {@code pulls} table lists for this job. */
  private Set<String> readRecordedCommits(JdbcSession session) {
    String sql = "select commit_hash from " + pullsTable + " where job_id = ?";
    return pullsTable.isEmpty() ? Set.of() : new HashSet<>(session.queryStrings(sql, job.name()));
  }

  /**
   * Inserts the commits up to {@code head} into the user's {@code pulls} table with {@code sql}.
   */
  private void recordCommits(String head, String sql, List<String> parameters) {
    if (pullsTable.isEmpty() || recordedCommit.equals(head)) {
      return;
    }
    Acknowledgement.checkParameters(parameters, "job", "commit");
    try (JdbcSession session = pool.openSession()) {
      Set<String> recordedCommits = readRecordedCommits(session);
      // After a restart the base is empty, since a crash may have interrupted the last inserts.
      String base = DoltOffset.resolveCommit(session, new Offset(0, recordedCommit));
      for (CommitReader.Commit commit : commitReader.listCommits(session, base, head)) {
        if (!recordedCommits.contains(commit.hash())) {
          Object[] values =
              parameters.stream()
                  .map(name -> name.equals("job") ? job.name() : commit.hash())
                  .toArray();
          session.execute(SqlFragment.of(sql, values));
        }
      }
    }
    recordedCommit = head;
  }

  /** Counts, for each table, the undelivered commits that may have changed it. */
  @Override
  public Map<String, Backlog> getBacklog(Offset offset) {
    try (JdbcSession session = pool.openSession()) {
      String head = resolveHead(session);
      String base = DoltOffset.resolveCommit(session, offset);
      if (base.equals(head)) {
        return Map.of();
      }
      List<CommitReader.Commit> commits = commitReader.listCommits(session, base, head);
      Backlog backlog =
          new Backlog(
              Math.max(1, commits.size()),
              commits.stream()
                  .map(commit -> TemporalConverter.parseInstant(commit.date()))
                  .min(Comparator.naturalOrder()));
      Set<TableName> changed = CommitSnapshot.findChangedTables(session, base, head);
      return latestMappings.stream()
          .map(TableMapping::getTableName)
          .filter(name -> job.capture().history() || changed.contains(name))
          .collect(toMap(TableName::toString, name -> backlog));
    }
  }

  @Override
  public Optional<BranchStatus> getBranchStatus(Offset offset) {
    try (JdbcSession session = pool.openSession()) {
      String base = DoltOffset.resolveCommit(session, offset);
      int commitCount = commitReader.listCommits(session, base, resolveHead(session)).size();
      return Optional.of(new BranchStatus(branch, offset.value(), commitCount));
    }
  }

  @Override
  public void installCapture(SourcePlan sourcePlan, Offset offset) {}

  @Override
  public String buildInstallScript(SourcePlan sourcePlan) {
    return "";
  }

  @Override
  public void removeCapture() {}
}
