package dev.spoor.sink.endpoint;

import dev.spoor.config.EndpointConfig;
import dev.spoor.config.FileNames;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Puts a table's name into an endpoint's URI, where it must stay text. */
final class Destinations {
  private static final Pattern PLAIN_NAME = Pattern.compile("\\w[\\w.-]{0,149}");
  private static final Pattern TOPIC = Pattern.compile("(?!\\.{1,2}$)[\\w.-]{1,249}");

  private Destinations() {}

  /** Returns {@code endpoint} for one table. The path of a {@code file:} is then the file's. */
  static EndpointConfig resolveDestination(EndpointConfig endpoint, TableName table) {
    String name = table.toString();
    boolean isFile = endpoint.getScheme().equals("file");
    String template =
        isFile
            ? endpoint.uri() + "/" + EndpointConfig.TABLE_PLACEHOLDER + ".jsonl"
            : endpoint.uri();
    String uri =
        template.replace(
            EndpointConfig.TABLE_PLACEHOLDER,
            isFile ? FileNames.encodeName(name) : encodeName(name));
    return new EndpointConfig(
        uri, endpoint.format(), endpoint.batch(), endpoint.state(), endpoint.directory());
  }

  /** The result has only the characters of a Kafka topic, which need no escape in a URI. */
  private static String encodeName(String name) {
    return PLAIN_NAME.matcher(name).matches()
        ? name
        : StringUtils.left(StringUtils.stripAccents(name).replaceAll("\\W", "_"), 100)
            + "-"
            + RowCodec.hashText(name).substring(0, 8);
  }

  /** Returns the errors in the URI itself, and for tables whose events would be confused. */
  static List<String> listErrors(EndpointConfig endpoint, Collection<EndpointTable> tables) {
    List<String> errors = new ArrayList<>();
    if (endpoint.getScheme().equals("file") && endpoint.uri().contains("?")) {
      errors.add("a file: target takes a directory and no options. Write it like file:changes.");
    }
    boolean isKafka = endpoint.getScheme().equals("kafka");
    boolean hasPlaceholder = endpoint.uri().contains(EndpointConfig.TABLE_PLACEHOLDER);
    Map<String, TableName> owners = new HashMap<>();
    for (EndpointTable table : tables) {
      String path = table.getDestination().getPath();
      // Kafka refuses two topics whose names differ only in periods and underscores.
      String identity =
          isKafka && hasPlaceholder ? path.replace('.', '_') : path + " " + table.name();
      TableName owner = owners.put(identity, table.getSourceName());
      if (owner != null) {
        errors.add(
            "%s: the names of %s and %s collide in the target. Rename one of them with `as` in a job file."
                .formatted(table.mapping().origin(), owner, table.getSourceName()));
      } else if (isKafka && !TOPIC.matcher(path).matches()) {
        errors.add(
            "the topic of %s is not a valid name. Use {table} and at most 249 of the characters A-Z a-z 0-9 . _ -"
                .formatted(table.getSourceName()));
      }
    }
    // Debezium's key names its table.
    if (isKafka
        && !hasPlaceholder
        && tables.size() > 1
        && endpoint.format() == EndpointConfig.Format.JSON) {
      errors.add(
          "the tables would share one topic, in which their keys collide. Put {table} in the topic's name.");
    }
    return errors;
  }
}
