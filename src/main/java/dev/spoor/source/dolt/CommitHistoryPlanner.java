package dev.spoor.source.dolt;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.Offset;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.SourceBinding;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Selects the commits of a history job, and derives the schema of its tables. Belongs to one plan.
 */
final class CommitHistoryPlanner {
  static final List<Column> COMMIT_COLUMNS =
      List.of(
          Column.of("action", ColumnType.of(TypeCategory.TEXT, 1, 0)),
          Column.of("commit_hash", ColumnType.of(TypeCategory.TEXT, 32, 0)),
          Column.of("committer", ColumnType.of(TypeCategory.TEXT, 0, 0)),
          Column.of("email", ColumnType.of(TypeCategory.TEXT, 0, 0)),
          Column.of("commit_date", ColumnType.of(TypeCategory.INSTANT)),
          Column.of("message", ColumnType.of(TypeCategory.TEXT, 0, 0)));

  /** A table that {@code commit} changed, with its schema in that commit and in each parent. */
  record TableRevision(
      CommitReader.Commit commit,
      TableName name,
      Optional<Table> after,
      List<Optional<Table>> before) {
    /** Returns the schemas in which the revision's rows are read. */
    Stream<Table> streamSchemas() {
      return Stream.concat(after.stream(), before.stream().limit(1).flatMap(Optional::stream));
    }
  }

  private final CommitReader commitReader;
  private final Set<String> recordedCommits;
  private final SourceBinding binding;
  private final Predicate<CommitReader.Commit> sinceFilter;
  private final Map<String, List<TableRevision>> revisionsByCommit = new HashMap<>();
  private final Map<TableName, Map<String, Column>> columnsByTable =
      new TreeMap<>(Comparator.comparing(TableName::toString));

  /** {@code recordedCommits} are those that the user's {@code pulls} table lists as consumed. */
  CommitHistoryPlanner(
      JdbcSession session, String since, Set<String> recordedCommits, SourceBinding binding) {
    this.commitReader = session.getDialect().getCommitReader().orElseThrow();
    this.recordedCommits = recordedCommits;
    this.binding = binding;
    this.sinceFilter = createSinceFilter(session, since);
  }

  private Predicate<CommitReader.Commit> createSinceFilter(JdbcSession session, String since) {
    try {
      Instant start = since.isEmpty() ? Instant.MIN : TemporalConverter.parseInstant(since);
      return commit -> !TemporalConverter.parseInstant(commit.date()).isBefore(start);
    } catch (ValueConversionException notADate) {
      Optional<String> hash = commitReader.resolveRef(session, since);
      if (hash.isEmpty()) {
        throw new ConfigurationException(
            "since is neither a date nor a commit: \"%s\""
                .formatted(ValueFormatter.formatForMessage(since)),
            "Write it like 2026-05-31, or give a commit's hash or tag.");
      }
      Set<String> earlierCommits =
          commitReader.listCommits(session, "", hash.get()).stream()
              .map(CommitReader.Commit::hash)
              .collect(toSet());
      return commit -> !earlierCommits.contains(commit.hash());
    }
  }

  /** Returns the commits from {@code offset} to {@code head} that the job has not consumed. */
  List<CommitReader.Commit> listNewCommits(JdbcSession session, Offset offset, String head) {
    String base = DoltOffset.resolveCommit(session, offset);
    List<CommitReader.Commit> commits =
        base.equals(head) ? List.of() : commitReader.listCommits(session, base, head);
    Set<String> consumed = commits.isEmpty() ? Set.of() : binding.consumedCommits().get();
    return commits.stream()
        .filter(commit -> isSelected(commit) && !consumed.contains(commit.hash()))
        .toList();
  }

  /** Returns the commits up to {@code head} whose changes the target must contain. */
  List<CommitReader.Commit> listAllCommits(JdbcSession session, String head) {
    Set<String> consumed = binding.consumedCommits().get();
    return commitReader.listCommits(session, "", head).stream()
        .filter(commit -> consumed.contains(commit.hash()) || isSelected(commit))
        .toList();
  }

  private boolean isSelected(CommitReader.Commit commit) {
    return sinceFilter.test(commit) && !recordedCommits.contains(commit.hash());
  }

  /** Returns, for each of {@code commits}, the tables that differ from all of its parents. */
  List<TableRevision> listRevisions(JdbcSession session, List<CommitReader.Commit> commits) {
    List<TableRevision> revisions = new ArrayList<>();
    for (CommitReader.Commit commit : commits) {
      revisions.addAll(
          revisionsByCommit.computeIfAbsent(commit.hash(), hash -> readRevisions(session, commit)));
    }
    return revisions;
  }

  void clearRevisionCache() {
    revisionsByCommit.clear();
  }

  private List<TableRevision> readRevisions(JdbcSession session, CommitReader.Commit commit) {
    List<String> parents = commit.parents();
    Set<TableName> changed =
        CommitSnapshot.findChangedTables(
            session, parents.isEmpty() ? "" : parents.get(0), commit.hash());
    for (int i = 1; i < parents.size(); i++) {
      changed.retainAll(CommitSnapshot.findChangedTables(session, parents.get(i), commit.hash()));
    }
    if (changed.isEmpty()) {
      return List.of();
    }
    Map<TableName, Table> after = readTables(session, commit.hash(), changed);
    List<Map<TableName, Table>> parentTables =
        parents.stream().map(parent -> readTables(session, parent, changed)).toList();
    List<TableRevision> revisions = new ArrayList<>();
    for (TableName name : changed) {
      List<Optional<Table>> before =
          parentTables.stream().map(tables -> Optional.ofNullable(tables.get(name))).toList();
      revisions.add(new TableRevision(commit, name, Optional.ofNullable(after.get(name)), before));
    }
    return revisions;
  }

  private Map<TableName, Table> readTables(JdbcSession session, String hash, Set<TableName> names) {
    return CommitSnapshot.readTableHashes(session, hash).keySet().stream()
        .filter(names::contains)
        .collect(toMap(name -> name, name -> commitReader.readTable(session, name)));
  }

  /** Returns every table and column that {@code head} or an unconsumed commit has. */
  SchemaSnapshot mergeSchemas(
      JdbcSession session, SchemaSnapshot headSchema, Offset offset, String head) {
    List<Table> versions = new ArrayList<>(headSchema.tables().values());
    listRevisions(session, listNewCommits(session, offset, head))
        .forEach(revision -> revision.streamSchemas().forEach(versions::add));
    Map<TableName, List<String>> keys = new HashMap<>();
    for (Table table : versions) {
      keys.merge(table.name(), table.key(), (left, right) -> left.equals(right) ? left : List.of());
      for (Column column : table.columns()) {
        columnsByTable
            .computeIfAbsent(table.name(), unused -> new LinkedHashMap<>())
            .merge(
                column.name(),
                Column.of(column.name(), column.type()),
                CommitHistoryPlanner::widenColumn);
      }
    }
    List<Table> tables = new ArrayList<>();
    columnsByTable.forEach(
        (name, columns) -> {
          // A search index needs an id for each change; a SQL table is only appended to.
          List<String> key =
              binding.targetStoresDocuments() ? requireNonNull(keys.get(name)) : List.of();
          tables.add(createHistoryTable(name, List.copyOf(columns.values()), key));
        });
    return SchemaSnapshot.of(headSchema.defaultSchema(), Set.of(), tables, "");
  }

  /** Whether the result of {@link #mergeSchemas} can hold every column of {@code revisions}. */
  boolean coversRevisions(List<TableRevision> revisions) {
    for (Table table : revisions.stream().flatMap(TableRevision::streamSchemas).toList()) {
      for (Column column : table.columns()) {
        Column planned = columnsByTable.getOrDefault(table.name(), Map.of()).get(column.name());
        if (planned == null || !widenColumn(planned, column).equals(planned)) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns {@code column} with a type that also holds the values of {@code other}. */
  private static Column widenColumn(Column column, Column other) {
    TypeCategory category = column.getCategory();
    if (category != other.getCategory()
        || category == TypeCategory.ENUM
        || category == TypeCategory.BITS) {
      category =
          category.isBytes() && other.getCategory().isBytes()
              ? TypeCategory.BINARY
              : TypeCategory.TEXT;
    }
    return column.type().equals(other.type()) ? column : column.withType(ColumnType.of(category));
  }

  /** Appends {@link #COMMIT_COLUMNS}. A source column with one of their names gets a prefix. */
  static TableMapping toHistoryMapping(TableMapping mapping) {
    List<String> key = mapping.table().key();
    return HistoryMappings.appendColumns(
        mapping,
        COMMIT_COLUMNS,
        key.isEmpty() ? List.of() : List.of("commit_hash"),
        key,
        Set.of(Table.Flag.APPEND_ONLY));
  }

  private static Table createHistoryTable(TableName name, List<Column> columns, List<String> key) {
    return new Table(
        name, columns, key, List.of(), List.of(), Set.of(Table.Flag.APPEND_ONLY), "", 0);
  }
}
