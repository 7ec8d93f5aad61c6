package dev.spoor.dialect.postgres;

import static java.util.Map.entry;

import com.zaxxer.hikari.HikariConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.jdbc.TlsParameters;
import dev.spoor.jdbc.TlsParameters.Mode;
import java.util.Locale;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Translates an address into the settings of the JDBC driver and its connection pool. */
final class PostgresDriverConfig {
  /**
   * The driver logs an unparsable URL with its password. This strong reference keeps the level set.
   */
  private static final Logger DRIVER_LOGGER = Logger.getLogger("org.postgresql");

  private static final Map<String, String> TLS_PROPERTIES =
      Map.ofEntries(
          entry("sslrootcert", "sslrootcert"),
          entry("sslca", "sslrootcert"),
          entry("sslcert", "sslcert"),
          entry("sslkey", "sslkey"),
          entry("sslpassword", "sslpassword"),
          entry("sslpasswordcallback", "sslpasswordcallback"),
          entry("sslfactory", "sslfactory"),
          entry("sslfactoryarg", "sslfactoryarg"),
          entry("sslhostnameverifier", "sslhostnameverifier"),
          entry("sslnegotiation", "sslNegotiation"),
          entry("sslresponsetimeout", "sslResponseTimeout"),
          entry("channelbinding", "channelBinding"),
          entry("gssencmode", "gssEncMode"));

  /** The driver property that each of libpq's variables sets, unless the address does. */
  private static final Map<String, String> PROPERTIES_BY_VARIABLE =
      Map.of(
          "PGUSER", "user",
          "PGPASSWORD", "password",
          "PGSSLROOTCERT", "sslrootcert",
          "PGSSLCERT", "sslcert",
          "PGSSLKEY", "sslkey",
          "PGCHANNELBINDING", "channelBinding");

  private static final Map<String, String> SERVER_TYPES =
      Map.of(
          "read-write", "primary",
          "read-only", "secondary",
          "standby", "secondary",
          "prefer-standby", "preferSecondary");

  private PostgresDriverConfig() {}

  static void configurePool(HikariConfig poolConfig, ConnectionUri address) {
    poolConfig.setDriverClassName(org.postgresql.Driver.class.getName());
    DRIVER_LOGGER.setLevel(Level.OFF);
    // The driver reads PGPASSFILE or ~/.pgpass itself, if no password is set here.
    for (Map.Entry<String, String> variable : PROPERTIES_BY_VARIABLE.entrySet()) {
      String value = getVariable(variable.getKey());
      if (!value.isEmpty()) {
        poolConfig.getDataSourceProperties().putIfAbsent(variable.getValue(), value);
      }
    }
    configureUrlAndTls(poolConfig, address);
    poolConfig.addDataSourceProperty("ApplicationName", "spoor");
    poolConfig.addDataSourceProperty("tcpKeepAlive", "true");
    Map<String, String> parameters = address.parseParameters();
    // Without loginTimeout, the driver blocks on a server that accepts and never responds.
    String poolTimeoutSeconds = String.valueOf(poolConfig.getConnectionTimeout() / 1000);
    poolConfig.addDataSourceProperty(
        "loginTimeout", parameters.getOrDefault("connect_timeout", poolTimeoutSeconds));
    poolConfig.addDataSourceProperty("binaryTransferEnable", ArrayParameter.BINARY_TYPES);
    // Lets a user's sql: endpoint bind a date or a uuid, which are text in a batch.
    poolConfig.addDataSourceProperty("stringtype", "unspecified");
    // The driver ignores libpq's names for these parameters.
    if (parameters.containsKey("connect_timeout")) {
      poolConfig.addDataSourceProperty("connectTimeout", parameters.get("connect_timeout"));
    }
    String serverType = parameters.get("target_session_attrs");
    if (serverType != null) {
      poolConfig.addDataSourceProperty(
          "targetServerType", SERVER_TYPES.getOrDefault(serverType, serverType));
    }
  }

  private static void configureUrlAndTls(HikariConfig poolConfig, ConnectionUri address) {
    TlsParameters tls =
        new TlsParameters(
            address, TLS_PROPERTIES, "ssl", "Use sslmode, sslrootcert, sslcert and sslkey.");
    poolConfig.setJdbcUrl("jdbc:postgresql:" + tls.getUrlSuffix());
    tls.getProperties().forEach(poolConfig::addDataSourceProperty);
    Mode defaultMode = getVariable("PGREQUIRESSL").equals("1") ? Mode.REQUIRE : Mode.PREFER;
    if (!getVariable("PGSSLMODE").isEmpty()) {
      defaultMode = tls.parseMode("PGSSLMODE", getVariable("PGSSLMODE"));
    }
    Mode mode = tls.resolveMode(defaultMode);
    if (mode == Mode.REQUIRE && poolConfig.getDataSourceProperties().containsKey("sslrootcert")) {
      // As in libpq.
      mode = Mode.VERIFY_CA;
    }
    // PREFER is the driver's default, which a service file may override.
    if (mode != Mode.PREFER) {
      poolConfig.addDataSourceProperty(
          "sslmode", mode.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    }
  }

  private static String getVariable(String name) {
    return System.getenv().getOrDefault(name, "");
  }
}
