package dev.spoor.dialect.mysql.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a table's rows at one point of the log. Only the types are always logged. The rest
 * depends on {@code binlog_row_metadata}.
 */
final class TableMap {
  private static final int SIGNEDNESS_FIELD = 1;
  private static final int DEFAULT_COLLATION_FIELD = 2;
  private static final int COLLATIONS_FIELD = 3;
  private static final int NAMES_FIELD = 4;
  private static final int SET_LABELS_FIELD = 5;
  private static final int ENUM_LABELS_FIELD = 6;
  private static final int LABEL_DEFAULT_COLLATION_FIELD = 10;
  private static final int LABEL_COLLATIONS_FIELD = 11;

  /** What the optional metadata says of one column; null and 0 stand for unknown. */
  static final class Details {
    @Nullable Boolean unsigned;
    int collationId;
    @Nullable List<byte[]> labels;

    /** Such labels have the same bytes after a change of the character set. */
    boolean hasAsciiLabels() {
      return labels != null
          && labels.stream()
              .allMatch(label -> IntStream.range(0, label.length).allMatch(i -> label[i] > 0));
    }
  }

  private final List<LoggedColumn> columns = new ArrayList<>();
  private final List<Details> details = new ArrayList<>();
  private final List<String> names = new ArrayList<>();

  /**
   * Parses the part of a table map event that follows the table's name.
   *
   * @throws IllegalArgumentException if a column's type is unknown
   */
  TableMap(ByteCursor event, boolean isMariadb) {
    ByteCursor types = event.readSlice(event.readPackedInt());
    ByteCursor metadata = event.readSlice(event.readPackedInt());
    while (types.countRemaining() > 0) {
      columns.add(LoggedColumn.parse(types.readByte(), metadata));
      details.add(new Details());
    }
    event.skipBytes((columns.size() + 7) / 8);
    Set<ColumnType> collatedTypes =
        EnumSet.of(ColumnType.STRING, ColumnType.VARCHAR, ColumnType.BLOB, ColumnType.VECTOR);
    if (isMariadb) {
      collatedTypes.add(ColumnType.GEOMETRY);
    }
    while (event.countRemaining() > 0) {
      int field = event.readByte();
      ByteCursor value = event.readSlice(event.readPackedInt());
      Set<ColumnType> fieldTypes =
          field < LABEL_DEFAULT_COLLATION_FIELD
              ? collatedTypes
              : EnumSet.of(ColumnType.ENUM, ColumnType.SET);
      switch (field) {
        case SIGNEDNESS_FIELD -> readSignedness(value);
        case DEFAULT_COLLATION_FIELD, LABEL_DEFAULT_COLLATION_FIELD ->
            readDefaultCollation(value, selectDetails(fieldTypes));
        case COLLATIONS_FIELD, LABEL_COLLATIONS_FIELD ->
            selectDetails(fieldTypes).forEach(column -> column.collationId = value.readPackedInt());
        case NAMES_FIELD -> {
          while (value.countRemaining() > 0) {
            names.add(value.readUtf8(value.readPackedInt()));
          }
        }
        case SET_LABELS_FIELD -> readLabels(value, ColumnType.SET);
        case ENUM_LABELS_FIELD -> readLabels(value, ColumnType.ENUM);
        default -> {}
      }
    }
  }

  List<LoggedColumn> listColumns() {
    return Collections.unmodifiableList(columns);
  }

  Details getDetails(int index) {
    return details.get(index);
  }

  /** Returns an empty list if the names are not logged. */
  List<String> listNames() {
    return Collections.unmodifiableList(names);
  }

  private List<Details> selectDetails(Set<ColumnType> types) {
    return IntStream.range(0, columns.size())
        .filter(i -> types.contains(columns.get(i).type()))
        .mapToObj(details::get)
        .toList();
  }

  private void readSignedness(ByteCursor bitmap) {
    Set<ColumnType> numericTypes = EnumSet.range(ColumnType.TINY, ColumnType.DOUBLE);
    Collections.addAll(
        numericTypes,
        ColumnType.INT24,
        ColumnType.LONGLONG,
        ColumnType.NEWDECIMAL,
        ColumnType.YEAR);
    List<Details> numbers = selectDetails(numericTypes);
    for (int i = 0, bits = 0; i < numbers.size(); i++, bits <<= 1) {
      if (i % 8 == 0) {
        bits = bitmap.countRemaining() > 0 ? bitmap.readByte() : 0;
      }
      numbers.get(i).unsigned = (bits & 0x80) != 0;
    }
  }

  private static void readDefaultCollation(ByteCursor value, List<Details> collated) {
    int defaultId = value.readPackedInt();
    collated.forEach(column -> column.collationId = defaultId);
    while (value.countRemaining() > 0) {
      collated.get(value.readPackedInt()).collationId = value.readPackedInt();
    }
  }

  private void readLabels(ByteCursor value, ColumnType type) {
    for (Details column : selectDetails(EnumSet.of(type))) {
      List<byte[]> labels = new ArrayList<>();
      for (int count = value.readPackedInt(); labels.size() < count; ) {
        labels.add(value.readBytes(value.readPackedInt()));
      }
      column.labels = labels;
    }
  }
}
