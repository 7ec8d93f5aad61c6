package dev.spoor.dialect.sqlite;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.DelimitedImageDecoder;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Logs a row as ASCII: the hex of the letter a, which shows the database's encoding, and then each
 * value after a comma, tagged with its storage class. The triggers need SQLite 3.8.3.
 */
final class SqliteHistoryTriggerSupport implements HistoryTriggerSupport {
  private static final Pattern LOGGED_COLUMN =
      Pattern.compile(
          "select \\+new\\.(`(?:[^`]|``)*+`|\"(?:[^\"]|\"\")*+\"|[^\\s]+) as spoor_value");

  private static final Pattern TABLE_CONSTRAINT =
      Pattern.compile("(?i)(constraint|primary|unique|check|foreign)(?![\\w$\\P{ASCII}])");

  @Override
  public List<TriggerDefinition> buildTriggers(
      JdbcSession session,
      SchemaSnapshot schema,
      String queue,
      List<CapturedColumns> captures,
      boolean logsNewColumns) {
    Map<String, List<UniqueIndex>> indexesByTable = UniqueIndex.readByTable(session);
    Map<String, String> definitionsByTable = new HashMap<>();
    if (logsNewColumns) {
      session.forEachRow(
          SqlFragment.of("select name, hex(sql) from sqlite_master where type = 'table'"),
          row -> definitionsByTable.put(row.getString(1), row.getString(2)));
    }
    List<TriggerDefinition> triggers = new ArrayList<>();
    for (CapturedColumns capture : captures) {
      String table = capture.table().name().table();
      List<UniqueIndex> indexes = indexesByTable.getOrDefault(table, List.of());
      triggers.addAll(
          new SqliteHistoryTriggerBuilder(
                  session, queue, capture, indexes, definitionsByTable.get(table))
              .buildTriggers());
    }
    return triggers;
  }

  @Override
  public ImageDecoder createDecoder(List<Column> logged, List<Column> current) {
    return new DelimitedImageDecoder(
        logged.size(), (header, index, field) -> decodeValue(field, header));
  }

  private static @Nullable Object decodeValue(String field, String encodedLetter) {
    return switch (field.isEmpty() ? ' ' : field.charAt(0)) {
      case 'n' -> null;

      case 'x' -> HexFormat.of().parseHex(field, 1, field.length());
      case 't' -> {
        byte[] bytes = HexFormat.of().parseHex(field, 1, field.length());
        yield encodedLetter.equals("61")
            ? SqliteRowReader.decodeText(bytes)
            : new String(bytes, encodedLetter.equals("6100") ? UTF_16LE : UTF_16BE);
      }
      case 'f' -> Double.valueOf(field.substring(1));
      case 'r' -> {
        int separator = field.indexOf('p');
        // The mantissa has at most 53 significant bits.
        yield Math.scalb(
            (double) Long.parseLong(field, 1, separator, 10),
            Integer.parseInt(field.substring(separator + 1)));
      }
      default -> Long.valueOf(field);
    };
  }

  /** {@code text} is the table's {@code CREATE TABLE} statement. */
  @Override
  public List<String> parseColumnNames(String text) {
    List<String> segments = UniqueIndex.splitDefinition(text);
    return segments.subList(0, segments.size() - 1).stream()
        .filter(segment -> !TABLE_CONSTRAINT.matcher(segment).lookingAt())
        .map(segment -> UniqueIndex.listTokens(segment).get(0))
        // SQLite also accepts a string literal as a column's name.
        .map(
            name ->
                name.startsWith("'")
                    ? name.substring(1, name.length() - 1).replace("''", "'")
                    : name)
        .toList();
  }

  @Override
  public String getTimeExpression() {
    return "julianday('now')";
  }

  @Override
  public boolean logsEveryWrite(List<TriggerDefinition> installed) {
    return installed.stream().filter(trigger -> trigger.name().matches(".*_[iud]")).count() == 3;
  }

  @Override
  public Optional<List<String>> findLoggedNames(
      List<TriggerDefinition> installed, String imagePrefix) {
    return installed.stream()
        .filter(trigger -> trigger.name().endsWith("_i"))
        .map(TriggerDefinition::definition)
        .filter(sql -> sql.contains("'i" + imagePrefix + "'"))
        .findFirst()
        .map(
            sql ->
                LOGGED_COLUMN
                    .matcher(sql)
                    .results()
                    .map(match -> UniqueIndex.listTokens(match.group(1)).get(0))
                    .toList());
  }
}
