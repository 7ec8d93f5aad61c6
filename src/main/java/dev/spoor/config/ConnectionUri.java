package dev.spoor.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Secrets;
import dev.spoor.model.ValueFormatter;
import java.net.URL;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * The address of a database. {@link #toString} never shows a password.
 *
 * @param scheme in lower case, such as {@code postgresql}; {@code sqlite} for a plain path
 * @param remainder what follows {@code jdbc:scheme:} in a JDBC URL
 * @param credentials the user and password of a URL that had them before an at sign
 * @param endpoint present if this is a Camel endpoint instead of a database: a target, or a Kafka
 *     source
 */
public record ConnectionUri(
    String scheme,
    String remainder,
    Map<String, String> credentials,
    Optional<EndpointConfig> endpoint) {
  private static final String FILE_SCHEME = "sqlite";
  static final String KAFKA_SCHEME = "kafka";
  private static final int MAX_LENGTH = 16_384;
  private static final Pattern URL = Pattern.compile("(?is)(jdbc:)?([a-z][a-z0-9+]+):(.*)");
  private static final Pattern COMPONENT_URI =
      Pattern.compile("(?!jdbc:|sqlite:)([a-z][a-z0-9-]{1,39}):(?!/)[^@]*+");
  private static final Pattern LOGIN = Pattern.compile("(?s)//([^:/?]*)(?::(.*))?@([^@]*+)");
  private static final Pattern HOST =
      Pattern.compile("(?:[\\p{L}\\d_.%-]*+|\\[[\\w:.%]++])(?::\\d{0,5})?|address=\\(.*\\)");
  private static final Pattern SECRET =
      Pattern.compile("(?i)" + Secrets.PARAMETER_NAME + "\\s*+=([^&]+)");

  /** An at sign in one of these parameters, as in {@code ?user=me@host}, ends no login. */
  private static final Pattern FREE_TEXT_PARAMETER =
      Pattern.compile(
          "(?i)[?&](?:user|application_?name|[\\w-]{0,40}" + Secrets.PARAMETER_NAME + ")=");

  /** A parameter that follows another separator than {@code &} is part of the previous value. */
  private static final Pattern MISPLACED_PARAMETER =
      Pattern.compile("(?i)[;?#,\\s][\\w-]{0,40}(?:ssl|tls|password|pwd)[\\w-]{0,40}=");

  private static final Pattern KEYWORD_DSN =
      Pattern.compile(
          "(?i)(?:host|hostaddr|port|dbname|user|user id|uid|service|server|database|data source|driver|dsn)\\s*=");
  private static final List<String> PASSWORD_VARIABLES = List.of("PGPASSWORD", "MYSQL_PWD");

  public ConnectionUri(String scheme, String remainder, Map<String, String> credentials) {
    this(scheme, remainder, credentials, Optional.empty());
  }

  /** Like {@link #parse}, and also accepts the URI of a Camel endpoint. */
  public static ConnectionUri parseTarget(String text, Path directory) {
    String input = stripAddress(text);
    if (EndpointConfig.isEndpointUri(input)) {
      return EndpointConfig.of(input, directory).toTarget();
    }
    try {
      return parse(input, directory);
    } catch (ConfigurationException e) {
      Matcher component = COMPONENT_URI.matcher(input);
      throw component.matches()
          ? ConfigurationException.of(
              e.getMessage() + " " + EndpointConfig.suggestComponent(component.group(1)))
          : e;
    }
  }

  static ConnectionUri forFile(Path file) {
    return createFileUri("", "", file);
  }

  /**
   * Parses a URL, a Kafka source, or a path relative to {@code directory}. The error for a
   * malformed address does not quote it, since any part may be a password.
   */
  public static ConnectionUri parse(String text, Path directory) {
    String input = stripAddress(text);
    if (input.matches("(?is)" + KAFKA_SCHEME + ":.+")) {
      return new ConnectionUri(
          KAFKA_SCHEME, "", Map.of(), Optional.of(EndpointConfig.of(input, directory)));
    }
    Matcher url = URL.matcher(input);
    if (url.matches()) {
      String scheme = url.group(2).toLowerCase(Locale.ROOT);
      String remainder = url.group(3);
      if (scheme.equals(FILE_SCHEME)) {
        String[] parts = remainder.replaceFirst("^(file:)?(//)?", "").split("\\?", 2);
        validatePath(parts[0], directory);
        return createFileUri(parts[0], parts.length > 1 ? "?" + parts[1] : "", directory);
      } else if (url.group(1) != null || remainder.startsWith("//")) {
        return parseServerUrl(scheme, remainder);
      }
    }
    validatePath(input, directory);
    if (input.matches("(?s)[^/:]*+:.*")) {
      // The text before the colon may be a user's name, and the text after it a password.
      throw createPathError(
          "an address"
              + (url.matches() && !input.contains("@")
                  ? " that starts with \"" + ValueFormatter.formatForMessage(url.group(2)) + ":\""
                  : ""));
    }
    return createFileUri(input, "", directory);
  }

  private static String stripAddress(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new ConfigurationException(
          "an address has more than " + MAX_LENGTH + " characters", "Check where it comes from.");
    }
    // Text that was pasted from a page can have no-break spaces around it.
    String input = text.replaceAll("^[\\h\\v]++|(?<![\\h\\v])[\\h\\v]++$", "");
    if (input.matches("(?s)([\"']).*\\1")) {
      throw new ConfigurationException(
          "an address has quotes around it",
          "Remove them: in application.properties and the environment they are part of the value.");
    }
    return input;
  }

  /** Rejects a malformed URL or a connection string, which would otherwise be a file name. */
  private static void validatePath(String path, Path directory) {
    if (path.isEmpty()
        || path.contains("://")
        || path.contains("\0")
        || SECRET.matcher(path).find()
        || KEYWORD_DSN.matcher(path).lookingAt()
        || (path.contains("@")
            && !Files.isDirectory(directory.resolve(path).resolveSibling(".")))) {
      throw createPathError("an address");
    }
  }

  private static ConfigurationException createPathError(String subject) {
    return new ConfigurationException(
        subject + " is neither a URL nor a path",
        "Write it like postgres://user:password@host/db, mysql://user:password@host/db or shop.db."
            + " Write a SQLite file with a colon in its name like ./a:b or sqlite:a:b.");
  }

  private static ConnectionUri parseServerUrl(String scheme, String remainder) {
    Matcher parameter = FREE_TEXT_PARAMETER.matcher(remainder);
    String head = parameter.find() ? remainder.substring(0, parameter.start()) : remainder;
    Matcher login = LOGIN.matcher(head);
    ConnectionUri address = new ConnectionUri(scheme, remainder, Map.of());
    if (login.matches()) {
      String user = decode(login.group(1));
      address =
          new ConnectionUri(
              scheme,
              "//" + login.group(3) + remainder.substring(head.length()),
              login.group(2) == null
                  ? Map.of("user", user)
                  : Map.of("user", user, "password", decode(login.group(2))));
    }
    if (!address.isWellFormed()) {
      String name = ValueFormatter.formatForMessage(scheme);
      throw new ConfigurationException(
          "the " + name + " URL is not a valid address",
          "Write it like "
              + name
              + "://user:password@host:port/name?a=1&b=2, and percent-encode @ : / ? & in the user and the password.");
    }
    return address;
  }

  /** Whether the parts that messages show are a host, a port and a name, and nothing else. */
  private boolean isWellFormed() {
    String location = getLocation();
    // The MariaDB driver takes a failover mode before the hosts, as in sequential://a,b/db.
    String hosts = StringUtils.substringBefore(StringUtils.substringAfter(location, "//"), '/');
    return !location.contains("@")
        && !SECRET.matcher(location).find()
        && !MISPLACED_PARAMETER.matcher(location).find()
        && location.matches("(?s)(?:[\\w-]++:)?//.*|[^:]*+")
        && Stream.of(hosts.split(",", -1)).allMatch(HOST.asMatchPredicate())
        && streamParameters().noneMatch(ConnectionUri::hasMisplacedParameter);
  }

  private static boolean hasMisplacedParameter(String pair) {
    Matcher secret = SECRET.matcher(pair);
    int end = secret.find() ? secret.start(1) : pair.length();
    return MISPLACED_PARAMETER.matcher(pair).region(0, end).find();
  }

  /** Whether this is a source whose {@link #endpoint} names Kafka topics. */
  public boolean isKafka() {
    return scheme.equals(KAFKA_SCHEME);
  }

  /** Returns the address without scheme and parameters: a path, or {@code //host:port/database}. */
  public String getLocation() {
    return remainder.replaceFirst("(?s)\\?.*", "");
  }

  public Map<String, String> parseParameters() {
    return streamParameters()
        .map(pair -> pair.split("=", 2))
        .collect(toMap(p -> p[0], p -> p.length > 1 ? decode(p[1]) : "", (first, last) -> last));
  }

  private Stream<String> streamParameters() {
    String query = remainder.substring(getLocation().length());
    return Stream.of(query.split("^\\?|&")).filter(pair -> !pair.isEmpty());
  }

  /** Redacts this address's passwords, and those of the environment, in {@code text}. */
  public String redact(String text) {
    List<String> secrets = new ArrayList<>();
    SECRET
        .matcher(remainder)
        .results()
        .forEach(match -> secrets.addAll(List.of(match.group(1), decode(match.group(1)))));
    secrets.add(credentials.getOrDefault("password", ""));
    PASSWORD_VARIABLES.forEach(name -> secrets.add(System.getenv().getOrDefault(name, "")));
    return Secrets.redactValues(endpoint.map(config -> config.redact(text)).orElse(text), secrets);
  }

  @Override
  public String toString() {
    if (endpoint.isPresent()) {
      return endpoint.get().toString();
    }
    return scheme.equals(FILE_SCHEME)
        ? getLocation()
        : scheme + ":" + getLocation().replaceFirst("(?is)[;&].*", "");
  }

  private static ConnectionUri createFileUri(String path, String parameters, Path directory) {
    return new ConnectionUri(
        FILE_SCHEME, directory.resolve(path).toAbsolutePath().normalize() + parameters, Map.of());
  }

  /** Percent-decodes {@code text}, keeping plus signs and percent signs that start no escape. */
  public static String decode(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }
}
