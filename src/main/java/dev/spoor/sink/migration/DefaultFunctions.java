package dev.spoor.sink.migration;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.definition.PortableFunction;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import dev.spoor.sink.migration.ExpressionParser.Node;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Translates a default that is the current time or a new UUID, for one column's two types. */
record DefaultFunctions(Engines engines, ColumnType sourceType, ColumnType targetType) {
  /** Returns empty if {@code expression} is not a call of such a function. */
  Optional<String> translateCall(Node expression) {
    PortableFunction function = findFunction(expression.removeCasts()).orElse(null);
    if (function == PortableFunction.GENERATE_UUID
        && Set.of(TypeCategory.TEXT, TypeCategory.UUID).contains(targetType.category())) {
      return Optional.of(engines.getSyntax().buildCall(function, List.of()));
    } else if (function != PortableFunction.CURRENT_TIME
        && function != PortableFunction.CURRENT_TIME_UTC) {
      return Optional.empty();
    }
    String name = expression.removeCasts().text().toLowerCase(Locale.ROOT);
    boolean onlyDate =
        name.matches("(cur|current_|utc_)?date")
            || (expression.type() == Node.Type.CAST && expression.text().equals("date"));
    boolean onlyTime = name.matches("(cur|current_|local)time");
    TypeCategory category = targetType.category();
    if ((!category.isTemporal() && category != TypeCategory.TEXT)
        || (onlyDate && category != TypeCategory.DATE)
        || (onlyTime && category != TypeCategory.TIME)) {
      throw new UntranslatableException(
          "the target converts the current time to " + targetType.declared() + " differently");
    }
    boolean utc =
        function == PortableFunction.CURRENT_TIME_UTC
            || sourceType.category() == TypeCategory.INSTANT;
    return Optional.of(engines.getSyntax().buildCurrentTime(targetType, utc));
  }

  private Optional<PortableFunction> findFunction(Node node) {
    List<Node> arguments = node.operands().stream().map(Node::removeCasts).toList();
    String name = node.text().toLowerCase(Locale.ROOT);
    if (node.type() != Node.Type.CALL && node.type() != Node.Type.WORD) {
      return Optional.empty();
    } else if (name.equals("timezone")
        && arguments.size() == 2
        && arguments.get(0).text().equalsIgnoreCase("utc")) {
      return findFunction(arguments.get(1))
          .filter(PortableFunction.CURRENT_TIME::equals)
          .map(unused -> PortableFunction.CURRENT_TIME_UTC);
    } else if (node.type() == Node.Type.WORD && !name.matches("(current_|local)\\w+")) {
      return Optional.empty();
    }
    // A number is the precision, which the column's type also has.
    return arguments.stream().allMatch(argument -> argument.type() == Node.Type.NUMBER)
        ? engines.source().findFunction(name)
        : engines
            .source()
            .findFunction(
                arguments.stream()
                    .map(argument -> argument.text().toLowerCase(Locale.ROOT))
                    .collect(joining("','", name + "('", "')")));
  }
}
