package dev.spoor.jdbc;

import dev.spoor.config.ConnectionUri;
import dev.spoor.error.ConfigurationException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * The TLS parameters of an address, under the names that common clients use. A JDBC driver ignores
 * a parameter that it does not know, so each one that refers to TLS is translated or rejected here.
 */
public final class TlsParameters {
  /** From the weakest to the strongest. */
  public enum Mode {
    DISABLE,
    ALLOW,
    PREFER,
    REQUIRE,
    VERIFY_CA,
    VERIFY_FULL
  }

  private static final Pattern TLS_NAME =
      Pattern.compile("(?<!cla)ssl|tls|cert|crypt|secur|verif|cipher|trust|keystore|^ca(file)?$");

  private final Map<String, String> propertyNames;
  private final Map<String, String> properties = new HashMap<>();
  private final StringJoiner otherParameters = new StringJoiner("&", "?", "").setEmptyValue("");
  private final ConnectionUri address;
  private Mode minimum = Mode.DISABLE;
  private Mode maximum = Mode.VERIFY_FULL;
  private String minimumParameter = "";
  private String maximumParameter = "";
  private boolean verifiesByDefault;

  /**
   * Parses the parameters of {@code address}.
   *
   * @param propertyNames the driver's TLS properties other than the mode, by parameter name in
   *     lower case without hyphens and underscores
   * @param verifyingFlag the flag for which the driver verifies the server's identity by default
   * @param hint says which parameters the engine takes
   */
  public TlsParameters(
      ConnectionUri address, Map<String, String> propertyNames, String verifyingFlag, String hint) {
    this.address = address;
    this.propertyNames = propertyNames;
    for (String pair :
        address.remainder().substring(address.getLocation().length()).split("^\\?|&", -1)) {
      String[] parts = pair.split("=", 2);
      String name = ConnectionUri.decode(parts[0]);
      String key = normalizeToken(name);
      String value = parts.length > 1 ? ConnectionUri.decode(parts[1]) : "";
      if (propertyNames.containsKey(key)) {
        addProperty(name, value);
      } else if (!addConstraint(name, normalizeToken(value))) {
        if (TLS_NAME.matcher(key).find()) {
          throw createError("the TLS parameter " + quoteName(name) + " is not supported", hint);
        } else if (!pair.isEmpty()) {
          otherParameters.add(pair);
        }
      }
      verifiesByDefault |= key.equals(verifyingFlag);
    }
  }

  /** Returns the address's {@code remainder} without its TLS parameters. */
  public String getUrlSuffix() {
    return address.getLocation() + otherParameters;
  }

  /** Returns the TLS properties other than the mode, under the driver's names. */
  public Map<String, String> getProperties() {
    return properties;
  }

  /** Returns the mode nearest to {@code defaultMode} that satisfies every parameter. */
  public Mode resolveMode(Mode defaultMode) {
    Mode mode = verifiesByDefault ? Mode.VERIFY_FULL : defaultMode;
    return mode.compareTo(minimum) < 0 ? minimum : mode.compareTo(maximum) > 0 ? maximum : mode;
  }

  /** Parses the value of the parameter or environment variable {@code name}. */
  public Mode parseMode(String name, String value) {
    return switch (normalizeToken(value)) {
      case "disable", "disabled", "false", "0", "no", "off" -> Mode.DISABLE;
      case "allow" -> Mode.ALLOW;
      case "prefer", "preferred" -> Mode.PREFER;
      case "require", "required", "trust", "skipverify", "noverify" -> Mode.REQUIRE;
      case "verifyca" -> Mode.VERIFY_CA;
      case "verifyfull", "verifyidentity", "true", "1" -> Mode.VERIFY_FULL;
      default -> throw createValueError(name, "disable, prefer, require, verify-ca or verify-full");
    };
  }

  private void addProperty(String name, String value) {
    String property = propertyNames.getOrDefault(normalizeToken(name), name);
    if (!value.equals(properties.computeIfAbsent(property, unused -> value))) {
      throw createError(
          "the TLS parameter " + quoteName(name) + " has two values", "Keep one of them.");
    }
    // A certificate, a key or a cipher list has no effect without TLS.
    if (!value.isEmpty() && property.matches("(?!fallback).*(cert|Cert|key|Store|Suites)")) {
      restrictMode(name, Mode.REQUIRE, Mode.VERIFY_FULL);
    }
  }

  /** Returns false if {@code name} is no parameter that restricts the mode. */
  private boolean addConstraint(String name, String value) {
    switch (normalizeToken(name)) {
      case "sslmode", "tlsmode" -> setMode(name, parseMode(name, value));
      case "ssl", "tls", "usessl", "usetls", "encrypt" -> {
        if (isTrue(value)) {
          restrictMode(name, Mode.REQUIRE, Mode.VERIFY_FULL);
        } else {
          setMode(name, parseMode(name, value));
        }
      }
      case "requiressl", "requiretls" ->
          restrictMode(
              name, parseFlag(name, value) ? Mode.REQUIRE : Mode.DISABLE, Mode.VERIFY_FULL);
      case "verifyservercertificate", "sslverifycert" ->
          restrictVerification(name, parseFlag(name, value), Mode.VERIFY_CA, Mode.REQUIRE);
      case "trustservercertificate" ->
          restrictVerification(name, !parseFlag(name, value), Mode.VERIFY_CA, Mode.REQUIRE);
      case "sslverifyservercert" ->
          restrictVerification(name, parseFlag(name, value), Mode.VERIFY_FULL, Mode.REQUIRE);
      case "sslverifyidentity" ->
          restrictVerification(name, parseFlag(name, value), Mode.VERIFY_FULL, Mode.VERIFY_CA);
      case "disablesslhostnameverification" ->
          restrictVerification(name, !parseFlag(name, value), Mode.VERIFY_FULL, Mode.VERIFY_CA);
      case "sslaccept" ->
          setMode(
              name,
              switch (value) {
                case "strict" -> Mode.VERIFY_FULL;
                case "acceptinvalidcerts" -> Mode.REQUIRE;
                default -> throw createValueError(name, "strict or accept_invalid_certs");
              });
      default -> {
        return false;
      }
    }
    return true;
  }

  private void restrictVerification(
      String name, boolean enabled, Mode minimumIfEnabled, Mode maximumIfDisabled) {
    restrictMode(
        name,
        enabled ? minimumIfEnabled : Mode.DISABLE,
        enabled ? Mode.VERIFY_FULL : maximumIfDisabled);
  }

  private void setMode(String name, Mode mode) {
    restrictMode(name, mode, mode);
  }

  private void restrictMode(String name, Mode lowerBound, Mode upperBound) {
    if (lowerBound.compareTo(minimum) > 0) {
      minimum = lowerBound;
      minimumParameter = name;
    }
    if (upperBound.compareTo(maximum) < 0) {
      maximum = upperBound;
      maximumParameter = name;
    }
    if (minimum.compareTo(maximum) > 0) {
      throw createError(
          "the TLS parameters %s and %s contradict each other"
              .formatted(quoteName(minimumParameter), quoteName(maximumParameter)),
          "Keep one of them, or set sslmode to require, verify-ca or verify-full.");
    }
  }

  private boolean parseFlag(String name, String value) {
    if (!isTrue(value) && !value.matches("false|0|no|off")) {
      throw createValueError(name, "true or false");
    }
    return isTrue(value);
  }

  private static boolean isTrue(String value) {
    return value.matches("|true|1|yes|on");
  }

  private ConfigurationException createValueError(String name, String validValues) {
    return createError(
        "the TLS parameter " + quoteName(name) + " has an unknown value",
        "Use " + validValues + ".");
  }

  private ConfigurationException createError(String reason, String hint) {
    return new ConfigurationException(address + ": " + reason, hint);
  }

  /** A parameter that lacks its equals sign may contain a secret. */
  private static String quoteName(String name) {
    return "\"" + name.strip().replaceFirst("(?s)[^\\w;.-].*", "") + "\"";
  }

  private static String normalizeToken(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[-_\\s]", "");
  }
}
