package dev.spoor.source.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.TableLocks;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.Key;
import dev.spoor.model.Utf8;
import dev.spoor.source.IncompleteChanges;
import dev.spoor.source.RowChange;
import dev.spoor.source.TableChanges;
import dev.spoor.source.history.LoggedChanges;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Collects one pull's events of one table of a history. They are decoded when they are read. */
final class HistoryEventCollector {
  private final HistoryTriggerSupport support;
  private final CapturedColumns capture;
  private final HistoryCapture.TableImages images;
  private final ChangeDecoder decoder;
  private final SpillManager spillManager;
  private final OrderedEvents events;
  private final ImageParts parts = new ImageParts();
  private final NestedWriteDetector nestedWrites = new NestedWriteDetector();

  /** The number and the length of the candidates of each open group. */
  private final Map<String, long[]> groupSizes = new HashMap<>();

  /** The distinct texts of the {@link HistoryTriggerSupport#OTHER_COLUMNS} events. */
  private final Set<String> otherColumnTexts = new LinkedHashSet<>();

  private TableChanges.Coverage coverage = TableChanges.Coverage.COMPLETE;
  private boolean hasGap;
  private long insertCount;

  HistoryEventCollector(
      HistoryTriggerSupport support,
      CapturedColumns capture,
      HistoryCapture.TableImages images,
      SpillManager spillManager) {
    this.support = support;
    this.capture = capture;
    this.images = images;
    this.decoder = new ChangeDecoder(support, images);
    this.spillManager = spillManager;
    this.events = new OrderedEvents(spillManager.createBuffer());
  }

  /** Takes the columns of an event that the target lacks. Any that is not a history's is a gap. */
  void addEvent(@Nullable Object pk, @Nullable Object action, @Nullable Object timestamp) {
    if (!(pk instanceof String part) || part.isEmpty() || !isHistoryAction(action)) {
      markGap();
      return;
    }
    String text = parts.joinPart(part);
    if (text != null) {
      byte[] event = Utf8.encodeText(OrderedEvents.stripVersions(text));
      if (inspectEvent(event)) {
        events.addEvent(new Key(event, timestamp), text);
      }
    }
  }

  static boolean isHistoryAction(@Nullable Object action) {
    return HistoryTriggerSupport.CHANGE.equals(action)
        || HistoryTriggerSupport.CONTROL.equals(action);
  }

  void markGap() {
    hasGap = true;
  }

  boolean hasGap() {
    return hasGap || parts.hasUnfinishedImage();
  }

  /** Updates the coverage, and returns whether {@link CandidateGroups} needs the event. */
  private boolean inspectEvent(byte[] event) {
    switch (event[0]) {
      case HistoryTriggerSupport.UNCERTAIN -> limitCoverage(TableChanges.Coverage.UNCERTAIN);
      case HistoryTriggerSupport.TRUNCATED -> limitCoverage(TableChanges.Coverage.TRUNCATED);
      case HistoryTriggerSupport.OTHER_COLUMNS ->
          otherColumnTexts.add(new String(event, 1, event.length - 1, UTF_8));
      case HistoryTriggerSupport.BEGIN, HistoryTriggerSupport.CONFIRMATION -> {
        String groupName = CandidateGroups.getGroupName(event);
        groupSizes.remove(groupName);
        nestedWrites.beginGroup(groupName);
        return true;
      }
      case HistoryTriggerSupport.CANDIDATE,
          HistoryTriggerSupport.SAME_KEY_CANDIDATE,
          HistoryTriggerSupport.WITHDRAWAL -> {
        String groupName = CandidateGroups.getGroupName(event);
        nestedWrites.addCandidate(groupName);
        long[] size = groupSizes.computeIfAbsent(groupName, name -> new long[2]);
        size[1] += event.length;
        if (CandidateGroups.exceedsLimit(++size[0], size[1]) || capture.columns().isEmpty()) {
          limitCoverage(TableChanges.Coverage.UNCERTAIN);
        }
        return inspectChange(CandidateGroups.extractChange(event));
      }
      default -> {
        insertCount += event[0] == 'i' ? 1 : 0;
        if (nestedWrites.addChange(event[0])) {
          limitCoverage(TableChanges.Coverage.UNCERTAIN);
        }
        return inspectChange(event);
      }
    }
    return false;
  }

  private boolean inspectChange(byte[] event) {
    if (decoder.isExact(event)) {
      return true;
    }
    limitCoverage(TableChanges.Coverage.UNCERTAIN);
    hasGap |= !decoder.canDecode(event);
    return decoder.canDecode(event);
  }

  private void limitCoverage(TableChanges.Coverage limit) {
    coverage = ObjectUtils.max(coverage, limit);
  }

  /** Call once all events are added. */
  TableChanges createChanges(JdbcSession session, TableLocks locks) {
    if (events.mayBeUnordered()) {
      limitCoverage(TableChanges.Coverage.UNCERTAIN);
    }
    boolean mayBeTruncated = session.getDialect().getTriggerSupport().hasUncapturedTruncate();
    TableChanges changes =
        new LoggedChanges(
            session,
            locks,
            images.columns(),
            this::readChanges,
            coverage,
            () ->
                mayBeTruncated
                    && !RowImageCollector.hasMoreRows(session, capture.table(), insertCount));
    return findLostColumn()
        .<TableChanges>map(
            name ->
                new IncompleteChanges(
                    changes, HistoryLoss.ofDroppedColumn(capture.table().name(), name)))
        .orElse(changes);
  }

  /** Finds a column that the table had during a change, and that neither it nor the history has. */
  private Optional<String> findLostColumn() {
    List<String> plannedNames = Column.listNames(images.columns());
    return Stream.concat(
            decoder.listUnplannedColumns().stream(),
            otherColumnTexts.stream().flatMap(text -> support.parseColumnNames(text).stream()))
        .filter(name -> !plannedNames.contains(name) && capture.table().findColumn(name).isEmpty())
        .findFirst();
  }

  private void readChanges(Consumer<RowChange> consumer) {
    int[] keyIndexes =
        capture.columns().stream().mapToInt(Column.listNames(images.columns())::indexOf).toArray();
    var groups = new CandidateGroups(decoder, keyIndexes, spillManager, consumer);
    events.forEachRow(
        event ->
            groups.addEvent(
                (byte[]) requireNonNull(event.get(0)), QueueTable.formatTime(event.get(1))));
  }
}
