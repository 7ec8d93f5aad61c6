package dev.spoor.model.partition;

import static java.util.stream.Collectors.joining;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.ValueFormatter;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An array, whose text depends on whether the target has array types. */
public record ArrayValue(ColumnType elementType, List<@Nullable Object> elements) {
  public String formatJson() {
    Column column = Column.of("", elementType);
    return elements.stream()
        .map(
            element ->
                element instanceof ArrayValue nested
                    ? nested.formatJson()
                    : JsonRowSerializer.serialize(element, column))
        .collect(joining(",", "[", "]"));
  }

  /** Returns the text form of {@link TypeCategory#ARRAY}. */
  public String formatLiteral() {
    return elements.stream().map(ArrayValue::formatElement).collect(joining(",", "{", "}"));
  }

  private static String formatElement(@Nullable Object element) {
    if (element == null) {
      return "NULL";
    } else if (element instanceof ArrayValue nested) {
      return nested.formatLiteral();
    }
    String text =
        element instanceof byte[] bytes
            ? "\\x" + HexFormat.of().formatHex(bytes)
            : ValueFormatter.formatExact(element);
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
