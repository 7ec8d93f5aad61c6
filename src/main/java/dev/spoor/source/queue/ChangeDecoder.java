package dev.spoor.source.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Json;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import dev.spoor.source.RowChange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the change events of one table, in UTF-8 and of any layout, to rows of the planned
 * columns.
 */
final class ChangeDecoder {
  private static final int PREFIX_LENGTH = 8;

  /**
   * How to read the images of one layout.
   *
   * @param indexes the index in an image of each planned column, or -1
   * @param missingValue the value of a column that the table has and the image lacks
   */
  @SuppressWarnings("ArrayRecordComponent")
  private record Layout(
      HistoryTriggerSupport.ImageDecoder decoder,
      List<Column> logged,
      int[] indexes,
      @Nullable Object missingValue,
      boolean isPlanned) {}

  private final HistoryTriggerSupport support;
  private final HistoryCapture.TableImages images;
  private final List<Column> columns;
  private final Map<String, Optional<Layout>> layoutsByHeader = new HashMap<>();
  private final Set<String> unplannedColumns = new TreeSet<>();
  private byte[] lastHeader = {};
  private @Nullable Layout lastLayout;

  ChangeDecoder(HistoryTriggerSupport support, HistoryCapture.TableImages images) {
    this.support = support;
    this.images = images;
    this.columns = images.columns();
  }

  /** Whether the change {@code event} has a known layout. */
  boolean canDecode(byte[] event) {
    return findLayout(event) != null;
  }

  /** Whether {@code event} has exactly the planned columns, each with its value. */
  boolean isExact(byte[] event) {
    Layout layout = findLayout(event);
    return layout != null && layout.isPlanned() && !layout.decoder().hasUnknownValue(event);
  }

  /** Lists the logged columns of the layouts so far that no planned column takes. */
  List<String> listUnplannedColumns() {
    return List.copyOf(unplannedColumns);
  }

  /** Decodes an event for which {@link #canDecode} holds. */
  RowChange decodeChange(byte[] event, String time) {
    Layout layout = requireNonNull(findLayout(event));
    byte kind = event[0];
    List<Row> values =
        layout.decoder().decodeImages(event, 1 + lastHeader.length, kind == 'u' ? 2 : 1);
    return new RowChange(
        kind == 'i' ? null : toRow(layout, values.get(0)),
        kind == 'd' ? null : toRow(layout, values.get(values.size() - 1)),
        time);
  }

  private Row toRow(Layout layout, Row logged) {
    if (layout.isPlanned()) {
      return logged;
    }
    @Nullable Object[] image = logged.values();
    @Nullable Object[] values = new Object[columns.size()];
    for (int i = 0; i < values.length; i++) {
      int index = layout.indexes()[i];
      Column column = columns.get(i);
      Object value = index < 0 ? layout.missingValue() : image[index];
      if (RowChange.UNKNOWN.equals(value)) {
        values[i] = column.hasFlag(Column.Flag.DROPPED) ? null : value;
      } else if (value != null) {
        values[i] = convertValue(value, layout.logged().get(index).type(), column.type());
      }
    }
    return Row.of(values);
  }

  /** A value that the new type cannot hold stays as it is: the target's column kept its type. */
  private static Object convertValue(Object value, ColumnType from, ColumnType to) {
    try {
      return from.category() == to.category()
              || from.dialectName().equals("sqlite")
              || value instanceof InvalidValue
          ? value
          : ValueConverter.convertValue(value, from, to);
    } catch (ValueConversionException e) {
      return value;
    }
  }

  private @Nullable Layout findLayout(byte[] event) {
    int length = lastHeader.length;
    if (length == 0
        || event.length <= length
        || !Arrays.equals(event, 1, 1 + length, lastHeader, 0, length)) {
      boolean isNamed = event.length > 1 && event[1] == HistoryTriggerSupport.NAMED_COLUMNS;
      lastHeader =
          ArrayUtils.subarray(
              event, 1, 1 + (isNamed ? ArrayUtils.indexOf(event, (byte) '\n') : PREFIX_LENGTH));
      lastLayout =
          layoutsByHeader
              .computeIfAbsent(
                  new String(lastHeader, UTF_8),
                  header -> isNamed ? createNamedLayout(header) : createLayout(header))
              .orElse(null);
    }
    return lastLayout;
  }

  private Optional<Layout> createLayout(String prefix) {
    return Optional.ofNullable(images.layouts().get(prefix))
        .map(
            logged ->
                createLayout(
                    support.createDecoder(logged, logged.stream().map(this::findColumn).toList()),
                    logged,
                    support.followsColumnChanges() ? null : RowChange.UNKNOWN));
  }

  private Optional<Layout> createNamedLayout(String header) {
    List<Column> logged = new ArrayList<>();
    for (JsonNode name : Json.parse(header.substring(1))) {
      logged.add(findColumn(Column.of(name.asText(), ColumnType.of(TypeCategory.TEXT))));
    }

    return Optional.of(createLayout(support.createNamedDecoder(logged), logged, RowChange.UNKNOWN));
  }

  private Layout createLayout(
      HistoryTriggerSupport.ImageDecoder decoder,
      List<Column> logged,
      @Nullable Object missingValue) {
    List<String> names = Column.listNames(logged);
    unplannedColumns.addAll(names);
    Column.listNames(columns).forEach(unplannedColumns::remove);
    return new Layout(
        decoder,
        logged,
        columns.stream().map(Column::name).mapToInt(names::indexOf).toArray(),
        missingValue,
        logged.equals(columns));
  }

  /** Returns the planned column with the name of {@code logged}, or else {@code logged}. */
  private Column findColumn(Column logged) {
    return columns.stream().filter(c -> c.name().equals(logged.name())).findFirst().orElse(logged);
  }
}
