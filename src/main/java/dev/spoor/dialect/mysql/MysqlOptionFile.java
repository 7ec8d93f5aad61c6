package dev.spoor.dialect.mysql;

import dev.spoor.config.ConfigFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Reads the group {@code [client]} of {@code ~/.my.cnf}, as the mysql client does. */
final class MysqlOptionFile {
  private static final Pattern ESCAPE = Pattern.compile("\\\\([btnrs\\\\\"'])");

  private MysqlOptionFile() {}

  /** Returns the options by name, or none if there is no readable file. */
  static Map<String, String> readClientOptions() {
    Path file = Path.of(System.getProperty("user.home"), ".my.cnf");
    Map<String, String> options = new HashMap<>();
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      return options;
    }
    boolean inClientGroup = false;
    for (String rawLine : ConfigFiles.readFile(file).lines().toList()) {
      String line = stripComment(rawLine).strip();
      String[] parts = line.split("=", 2);
      if (line.startsWith("[")) {
        inClientGroup = StringUtils.deleteWhitespace(line).equalsIgnoreCase("[client]");
      } else if (inClientGroup && parts.length == 2) {
        options.put(parts[0].strip().toLowerCase(Locale.ROOT), parseValue(parts[1].strip()));
      }
    }
    return options;
  }

  /** A number sign outside quotes starts a comment. */
  private static String stripComment(String line) {
    char quote = 0;
    for (int index = 0; index < line.length(); index++) {
      char character = line.charAt(index);
      if (quote != 0 && character == '\\') {
        index++;
      } else if (quote == 0 && character == '#') {
        return line.substring(0, index);
      } else if (character == quote) {
        quote = 0;
      } else if (quote == 0 && (character == '"' || character == '\'')) {
        quote = character;
      }
    }
    return line;
  }

  private static String parseValue(String value) {
    return ESCAPE
        .matcher(value.replaceFirst("^([\"'])(.*)\\1$", "$2"))
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    StringUtils.replaceChars(escape.group(1), "btnrs", "\b\t\n\r ")));
  }
}
