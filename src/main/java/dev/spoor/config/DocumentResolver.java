package dev.spoor.config;

import dev.spoor.config.DocumentNode.NodeType;
import dev.spoor.config.JoinResolver.JoinColumns;
import dev.spoor.config.TableRule.LocatedString;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolves a job's {@code documents} against the source's schema. */
public final class DocumentResolver {
  private static final Pattern SORT_TERM = Pattern.compile("(?is)(.*?)(?:\\s+(asc|desc))?");

  private final TableSelector selector;
  private final UnaryOperator<TableMapping> typeResolver;

  private record SortTerm(boolean ofLink, String column, boolean descending) {}

  private DocumentResolver(SchemaSnapshot schema, UnaryOperator<TableMapping> typeResolver) {
    this.typeResolver = typeResolver;
    this.selector = new TableSelector(schema);
  }

  /** Returns the root node of each document, with its computed columns untyped. */
  public static List<DocumentNode> resolveDocuments(JobConfig job, SchemaSnapshot schema) {
    return resolveDocuments(job, schema, UnaryOperator.identity());
  }

  /** Returns the root node of each document. {@code typeResolver} types the computed columns. */
  public static List<DocumentNode> resolveDocuments(
      JobConfig job, SchemaSnapshot schema, UnaryOperator<TableMapping> typeResolver) {
    DocumentResolver resolver = new DocumentResolver(schema, typeResolver);
    return job.documents().stream()
        .filter(rule -> findUnreadableView(rule, schema).isEmpty())
        .map(resolver::resolveRoot)
        .toList();
  }

  /** Returns a view for lack of whose columns {@link #resolveDocuments} leaves {@code rule} out. */
  public static Optional<TableName> findUnreadableView(DocumentRule rule, SchemaSnapshot schema) {
    if (schema.unreadableViews().isEmpty()) {
      return Optional.empty();
    }
    List<Table> tables = new ArrayList<>(schema.tables().values());
    schema.unreadableViews().forEach(name -> tables.add(Table.of(name, List.of(), List.of())));
    TableSelector selector =
        new TableSelector(
            SchemaSnapshot.of(schema.defaultSchema(), schema.otherSchemas(), tables, ""));
    return rule.streamTableRules()
        .flatMap(tableRule -> selector.findMatches(tableRule).stream())
        .map(Table::name)
        .filter(schema.unreadableViews()::contains)
        .findFirst();
  }

  /**
   * Lists what a source must capture: the keys of {@code tables} and of views' base tables, and all
   * join columns.
   */
  public static List<CapturedColumns> listCapturedColumns(
      JobConfig job, SchemaSnapshot schema, List<TableMapping> tables) {
    Map<TableName, CapturedColumns> captures = new LinkedHashMap<>();
    Stream.concat(
            tables.stream().map(table -> CapturedColumns.of(table.table())),
            resolveDocuments(job, schema).stream()
                .flatMap(DocumentNode::streamNodes)
                .map(DocumentNode::capturedColumns))
        .filter(capture -> !capture.table().hasFlag(Table.Flag.VIEW))
        .forEach(capture -> captures.putIfAbsent(capture.getEventName(), capture));
    schema.tables().values().stream()
        .flatMap(table -> table.baseTables().stream())
        .flatMap(name -> schema.findTable(name).stream())
        .forEach(table -> captures.putIfAbsent(table.name(), CapturedColumns.of(table)));
    return List.copyOf(captures.values());
  }

  private DocumentNode resolveRoot(DocumentRule rule) {
    TableRule root = rule.root();
    Table table = selector.findTable(root);
    if (table.key().isEmpty()) {
      throw root.createError(
          table.name() + " has no key to tell the documents of " + rule.name() + " apart",
          "Give it a primary key, or list the columns that identify a row, like key: [id].");
    }
    TableMapping output = typeResolver.apply(selector.createMapping(table, root));
    JoinColumns key = new JoinColumns(table.key(), List.of());
    List<DocumentNode> children = resolveChildren(table, rule.nests());
    return createNode(rule.name(), NodeType.OBJECT, output, key, false, List.of(), children);
  }

  private List<DocumentNode> resolveChildren(Table parent, List<DocumentRule.Nested> rules) {
    return rules.stream().map(rule -> resolveChild(parent, rule)).toList();
  }

  private DocumentNode resolveChild(Table parent, DocumentRule.Nested rule) {
    TableRule tableRule = rule.join().table();
    Table table = selector.findTable(tableRule);
    Table link = rule.through().map(through -> selector.findTable(through.table())).orElse(null);
    TableMapping mapping =
        typeResolver.apply(
            selector
                .createMapping(removeKeyAndRowid(table, tableRule), tableRule)
                .withTable(table));
    TableMapping output = selectOutputColumns(mapping, rule);
    // A sort column may be computed, and need not be in the output.
    List<Column> readableColumns = new ArrayList<>(mapping.columns());
    readableColumns.addAll(table.columns());
    Table sortable = table.withColumns(readableColumns);
    List<SortTerm> terms = new ArrayList<>();
    rule.orderBy().forEach(term -> terms.add(parseSortTerm(term, sortable, link)));
    // The key breaks ties, so that building a document is deterministic.
    table.listKeyColumns().forEach(column -> terms.add(new SortTerm(false, column.name(), false)));
    List<JoinColumns> joins =
        link == null
            ? List.of(JoinResolver.resolveDirectJoin(parent, table, rule))
            : JoinResolver.resolveLinkJoins(parent, link, table, rule);
    DocumentNode content =
        createNode(
            rule.field(),
            rule.valueOnly() ? NodeType.VALUE : NodeType.OBJECT,
            output,
            joins.get(joins.size() - 1),
            rule.many(),
            listSortColumns(terms, false, sortable),
            resolveChildren(table, rule.nests()));
    DocumentNode outer =
        link == null
            ? content
            : createNode(
                rule.field(),
                NodeType.LINK,
                selector
                    .createMapping(link, rule.through().orElseThrow().table())
                    .withColumns(List.of(), List.of()),
                joins.get(0),
                rule.many(),
                listSortColumns(terms, true, link),
                List.of(content));
    List<DocumentNode.SortKey> sortKeys = new ArrayList<>();
    for (SortTerm term : terms) {
      int index = (term.ofLink() ? outer : content).findColumnIndexes(List.of(term.column()))[0];
      sortKeys.add(new DocumentNode.SortKey(term.ofLink(), index, term.descending()));
    }
    return outer.withOrderAndAggregate(sortKeys, rule.aggregate());
  }

  /** A nest with {@code value} has only that column, and a count without it has none. */
  private static TableMapping selectOutputColumns(TableMapping mapping, DocumentRule.Nested rule) {
    if (!rule.valueOnly()) {
      return rule.aggregate().isPresent() ? mapping.withColumns(List.of(), List.of()) : mapping;
    }
    TableRule tableRule = rule.join().table();
    Column value =
        mapping.table().withColumns(mapping.columns()).getColumn(tableRule.columns().get(0).text());
    TypeCategory category = value.toDocumentField().getCategory();
    if (rule.aggregate().filter(function -> !function.supportsCategory(category)).isPresent()) {
      throw tableRule.createError(
          "%s cannot aggregate the column \"%s\" of the type %s"
              .formatted(rule.field(), value.name(), value.type().declared()),
          "Choose another column, or cast it with compute.");
    }
    return mapping.withColumns(List.of(value), List.of(value.name()));
  }

  /** A nested object may omit its key, and has a rowid only if {@code rule} lists it. */
  private static Table removeKeyAndRowid(Table table, TableRule rule) {
    List<Column> columns = new ArrayList<>(table.columns());
    columns.removeIf(
        c ->
            c.hasFlag(Column.Flag.ROWID)
                && rule.columns().stream()
                    .noneMatch(name -> name.text().equalsIgnoreCase(c.name())));
    return Table.of(table.name(), columns, List.of());
  }

  private static DocumentNode createNode(
      String field,
      NodeType nodeType,
      TableMapping output,
      JoinColumns join,
      boolean many,
      List<Column> sortColumns,
      List<DocumentNode> children) {
    Table table = output.table();
    for (String name : join.childColumns()) {
      if (table.getColumn(name).hasFlag(Column.Flag.NOT_VISIBLE_TO_TRIGGERS)) {
        throw new ConfigurationException(
            "%s: %s.%s is a virtual column, which triggers cannot read, so %s cannot join on it"
                .formatted(output.origin(), table.name(), name, field),
            "Make it a STORED column.");
      }
    }
    Set<String> required = new LinkedHashSet<>(join.childColumns());
    for (DocumentNode child : children) {
      if (output.targetColumnNames().contains(child.field())) {
        throw new ConfigurationException(
            "%s: %s has a column and a nest named \"%s\""
                .formatted(child.mapping().origin(), field, child.field()),
            "Rename the nested field, or exclude the column.");
      }
      required.addAll(child.parentColumns());
    }
    List<Column> columns = new ArrayList<>(output.columns());
    for (Column column : columns) {
      if (column.isComputed() && required.contains(column.name())) {
        throw new ConfigurationException(
            "%s: compute replaces the join column \"%s\" of %s"
                .formatted(output.origin(), column.name(), table.name()),
            "Give the computed column another name.");
      }
    }
    Map<String, Column> requiredColumns = new LinkedHashMap<>();
    required.forEach(name -> requiredColumns.put(name, table.getColumn(name)));
    sortColumns.forEach(column -> requiredColumns.putIfAbsent(column.name(), column));
    columns.replaceAll(c -> requiredColumns.containsKey(c.name()) ? c : c.toDocumentField());
    List<Column> fields =
        output.withColumns(columns, output.targetColumnNames()).listTargetColumns();
    Column.listNames(columns).forEach(requiredColumns::remove);
    columns.addAll(requiredColumns.values());
    CapturedColumns captured = new CapturedColumns(table, join.childColumns());
    Table keyedTable = captured.toKeyedTable();
    if (!join.parentColumns().isEmpty() && keyedTable.hasFlag(Table.Flag.DECLARED_KEY)) {
      // A nest has every matching row, so its key is not checked for duplicates.
      keyedTable = keyedTable.withKey(join.childColumns());
    }
    TableMapping rows =
        output.withTable(keyedTable).withColumns(columns, Column.listNames(columns));
    return new DocumentNode(
        field,
        nodeType,
        rows,
        fields,
        captured,
        join.parentColumns(),
        many,
        List.of(),
        children,
        Optional.empty());
  }

  private static List<Column> listSortColumns(List<SortTerm> terms, boolean ofLink, Table table) {
    return terms.stream()
        .filter(term -> term.ofLink() == ofLink)
        .map(term -> table.getColumn(term.column()))
        .toList();
  }

  private static SortTerm parseSortTerm(LocatedString term, Table table, @Nullable Table link) {
    Matcher parts = SORT_TERM.matcher(term.text());
    boolean mayHaveDirection = table.findColumn(term.text()).isEmpty() && parts.matches();
    String name = mayHaveDirection ? parts.group(1) : term.text();
    boolean descending = mayHaveDirection && "desc".equalsIgnoreCase(parts.group(2));
    if (link != null && table.findColumn(name).isEmpty() && link.findColumn(name).isPresent()) {
      return new SortTerm(true, link.getColumn(name).name(), descending);
    }
    Column column = TableSelector.findColumn(table, new LocatedString(name, term.origin()));
    return new SortTerm(false, column.name(), descending);
  }
}
