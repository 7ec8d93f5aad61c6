package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Secrets;
import dev.spoor.model.ValueFormatter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * A Camel endpoint as a job's target. {@link #toString} never shows a secret.
 *
 * @param uri a Camel URI, in which {@link #TABLE_PLACEHOLDER} stands for a table's name
 * @param batch whether a {@code direct:} endpoint gets one exchange per batch instead of per row
 * @param state the address of the state store; empty for the default file
 * @param directory the base of relative paths
 */
public record EndpointConfig(
    String uri, Format format, boolean batch, Optional<ConnectionUri> state, Path directory) {
  /** The {@link ConnectionUri#scheme} of every endpoint target. */
  public static final String TARGET_SCHEME = "camel-endpoint";

  public static final String TABLE_PLACEHOLDER = "{table}";

  private static final Pattern SCHEME = Pattern.compile("(?i)([a-z][a-z0-9+-]{0,39}):");

  /** Without the long form, these address a database or a search server. */
  private static final Set<String> DATABASE_SCHEMES =
      Set.of("jdbc", "http", "https", "elasticsearch", "opensearch");

  /** The path of these endpoints is a name. In any other it may be a token. */
  private static final Set<String> NAMED_SCHEMES = Set.of("direct", "seda", "log", "file", "kafka");

  private static final Pattern SECRET_PARAMETER =
      Pattern.compile("(?i).*(?:" + Secrets.PARAMETER_NAME + "|jaas|auth|sig|credential).*");
  private static final Pattern PARAMETER_SEPARATOR =
      Pattern.compile("RAW\\(.*?\\)(?=&|$)|RAW\\{.*?}(?=&|$)|(&)", Pattern.DOTALL);
  private static final Pattern QUOTED_TEXT = Pattern.compile("[\"']([^\"']+)[\"']");

  /** A path segment or a value of this length counts as a token, whatever its parameter's name. */
  private static final int MIN_TOKEN_LENGTH = 12;

  /** How an event is serialized. */
  public enum Format {
    JSON,
    DEBEZIUM
  }

  /** Returns an endpoint with the default format and state store. */
  public static EndpointConfig of(String uri, Path directory) {
    Matcher scheme = SCHEME.matcher(uri);
    if (!scheme.lookingAt() || scheme.end() == uri.length()) {
      throw new ConfigurationException(
          "the target's uri is not a Camel endpoint",
          "Write it like kafka:shop.{table}?brokers=host:9092, file:changes or https://host/path.");
    }
    String normalized = scheme.group().toLowerCase(Locale.ROOT) + uri.substring(scheme.end());
    return new EndpointConfig(normalized, Format.JSON, false, Optional.empty(), directory);
  }

  /** Whether {@code address} starts with the scheme of a Camel component on the class path. */
  static boolean isEndpointUri(String address) {
    Matcher matcher = SCHEME.matcher(address);
    if (!matcher.lookingAt()) {
      return false;
    }
    String scheme = matcher.group(1).toLowerCase(Locale.ROOT);
    String service = "/META-INF/services/org/apache/camel/component/" + scheme;
    return !DATABASE_SCHEMES.contains(scheme) && EndpointConfig.class.getResource(service) != null;
  }

  /** Returns the hint for a target whose {@code scheme} may be that of a missing component. */
  public static String suggestComponent(String scheme) {
    return "For a Camel endpoint, add its component with `spoor add %s`."
        .formatted(ValueFormatter.formatForMessage(scheme));
  }

  /** Returns this endpoint as the value of {@link JobConfig#target}. */
  public ConnectionUri toTarget() {
    return new ConnectionUri(TARGET_SCHEME, "", Map.of(), Optional.of(this));
  }

  public String getScheme() {
    return StringUtils.substringBefore(uri, ':');
  }

  /** Returns the text between the scheme and the parameters, without a leading {@code //}. */
  public String getPath() {
    return StringUtils.substringBefore(StringUtils.substringAfter(uri, ':'), '?')
        .replaceFirst("^//", "");
  }

  public boolean isWebhook() {
    return uri.startsWith("http:") || uri.startsWith("https:");
  }

  /** Returns the URI's parameters, with their values as written. */
  public Map<String, String> parseParameters() {
    String query = StringUtils.substringAfter(uri, '?');
    String separated =
        PARAMETER_SEPARATOR
            .matcher(query)
            .replaceAll(match -> match.group(1) == null ? "$0" : "\0");
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String pair : StringUtils.split(separated, '\0')) {
      parameters.put(StringUtils.substringBefore(pair, '='), StringUtils.substringAfter(pair, '='));
    }
    return parameters;
  }

  /** Returns the decoded value of the URI's parameter {@code name}. */
  public Optional<String> findParameter(String name) {
    return Optional.ofNullable(parseParameters().get(name))
        .map(
            written ->
                written.equals(unwrapRawValue(written))
                    ? ConnectionUri.decode(written)
                    : unwrapRawValue(written));
  }

  private static String unwrapRawValue(String written) {
    return written.replaceFirst("(?s)^RAW[({](.*)[)}]$", "$1");
  }

  /** Returns {@link #state}, or the file {@code spoor-state/JOB.db}. */
  public ConnectionUri getStateAddress(String jobName) {
    return state.orElseGet(
        () ->
            ConnectionUri.forFile(
                directory.resolve("spoor-state").resolve(FileNames.encodeName(jobName) + ".db")));
  }

  /** Redacts the secrets of the endpoint and of the state store in {@code text}. */
  String redact(String text) {
    List<String> secrets = new ArrayList<>();
    parseParameters()
        .forEach(
            (name, written) -> {
              String value = unwrapRawValue(written);
              if (SECRET_PARAMETER.matcher(name).matches()
                  || (value.length() >= MIN_TOKEN_LENGTH && !name.equals("brokers"))) {
                secrets.add(value);
                QUOTED_TEXT
                    .matcher(ConnectionUri.decode(value))
                    .results()
                    .forEach(quoted -> secrets.add(quoted.group(1)));
              }
            });
    if (!NAMED_SCHEMES.contains(getScheme())) {
      String login = getPath().contains("@") ? StringUtils.substringBeforeLast(getPath(), "@") : "";
      secrets.add(login.contains(":") ? StringUtils.substringAfter(login, ':') : login);
      Stream.of(getPath().split("/", -1))
          .skip(hasHost() ? 1 : 0)
          .filter(segment -> segment.length() >= MIN_TOKEN_LENGTH)
          .forEach(secrets::add);
    }
    List.copyOf(secrets).forEach(secret -> secrets.add(ConnectionUri.decode(secret)));
    String redacted = Secrets.redactValues(text, secrets);
    return state.map(address -> address.redact(redacted)).orElse(redacted);
  }

  private boolean hasHost() {
    return uri.matches("(?s)[\\w+:-]++//.*");
  }

  @Override
  public String toString() {
    if (NAMED_SCHEMES.contains(getScheme()) && !getPath().contains("@")) {
      return getScheme() + ":" + getPath();
    }
    return hasHost() && !StringUtils.containsWhitespace(uri)
        ? Secrets.redactUrls(uri)
        : getScheme() + ":***";
  }
}
