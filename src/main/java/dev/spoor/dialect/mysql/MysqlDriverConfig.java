package dev.spoor.dialect.mysql;

import static java.util.Map.entry;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.SQLExceptionOverride;
import dev.spoor.config.ConnectionUri;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.TlsParameters;
import dev.spoor.jdbc.TlsParameters.Mode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Translates an address into the settings of the JDBC driver and its connection pool. */
final class MysqlDriverConfig {
  private static final Map<String, String> TLS_PROPERTIES =
      Map.ofEntries(
          entry("sslca", "serverSslCert"),
          entry("sslrootcert", "serverSslCert"),
          entry("serversslcert", "serverSslCert"),
          entry("truststore", "trustStore"),
          entry("truststorepassword", "trustStorePassword"),
          entry("truststoretype", "trustStoreType"),
          entry("trustcertificatekeystoreurl", "trustStore"),
          entry("trustcertificatekeystorepassword", "trustStorePassword"),
          entry("trustcertificatekeystoretype", "trustStoreType"),
          entry("keystore", "keyStore"),
          entry("keystorepassword", "keyStorePassword"),
          entry("keystoretype", "keyStoreType"),
          entry("clientcertificatekeystoreurl", "keyStore"),
          entry("clientcertificatekeystorepassword", "keyStorePassword"),
          entry("clientcertificatekeystoretype", "keyStoreType"),
          entry("enabledsslciphersuites", "enabledSslCipherSuites"),
          entry("enabledsslprotocolsuites", "enabledSslProtocolSuites"),
          entry("enabledtlsprotocols", "enabledSslProtocolSuites"),
          entry("tlsversion", "enabledSslProtocolSuites"),
          entry("tlsversions", "enabledSslProtocolSuites"),
          entry("fallbacktosystemkeystore", "fallbackToSystemKeyStore"),
          entry("fallbacktosystemtruststore", "fallbackToSystemTrustStore"));

  private MysqlDriverConfig() {}

  static void configurePool(HikariConfig poolConfig, ConnectionUri address, ConnectionRole role) {
    if (!address.getLocation().matches("(?s)[^/]*+//[^/]*+/.+")) {
      throw new ConfigurationException(
          role + " " + address + " names no database", "End the address with /NAME.");
    }
    poolConfig.setDriverClassName(org.mariadb.jdbc.Driver.class.getName());
    configureUrlAndTls(poolConfig, address);
    configureDefaultLogin(poolConfig, address);
    poolConfig.addDataSourceProperty("allowPublicKeyRetrieval", "true");
    poolConfig.addDataSourceProperty("allowLocalInfile", "false");
    poolConfig.setExceptionOverride(
        new SQLExceptionOverride() {
          @java.lang.Override
          public SQLExceptionOverride.Override adjudicate(SQLException error) {
            return switch (error.getErrorCode()) {
              // The pool treats 1105 as a broken connection, but Dolt reports most errors with it.
              case 1105 -> SQLExceptionOverride.Override.DO_NOT_EVICT;
              // Read-only: after a failover, only a new connection reaches the new primary.
              case 1290, 1836 -> SQLExceptionOverride.Override.MUST_EVICT;
              default -> SQLExceptionOverride.Override.CONTINUE_EVICT;
            };
          }
        });
    poolConfig.addDataSourceProperty(
        "useServerPrepStmts", String.valueOf(role == ConnectionRole.TARGET));
    poolConfig.addDataSourceProperty("prepStmtCacheSize", "32");
    // Under REPEATABLE READ, a delete's gap locks would block the application's inserts.
    poolConfig.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
    poolConfig.setConnectionInitSql(
        "set time_zone = '+00:00', sql_mode = '"
            + MysqlDialect.SQL_MODE
            + "', lock_wait_timeout = 1, net_write_timeout = 3600, sql_quote_show_create = 1");
  }

  private static void configureUrlAndTls(HikariConfig poolConfig, ConnectionUri address) {
    TlsParameters tls =
        new TlsParameters(
            address,
            TLS_PROPERTIES,
            "usessl",
            "Use ssl-mode and ssl-ca. For a client certificate, use keyStore with a PKCS #12 file, and keyStorePassword.");
    poolConfig.setJdbcUrl("jdbc:mariadb:" + tls.getUrlSuffix());
    Map<String, String> properties = tls.getProperties();
    properties.forEach(poolConfig::addDataSourceProperty);
    boolean hasCa = properties.containsKey("serverSslCert") || properties.containsKey("trustStore");
    Mode mode = tls.resolveMode(Mode.PREFER);
    poolConfig.addDataSourceProperty(
        "sslMode",
        switch (mode) {
          case DISABLE -> "disable";
          case ALLOW, PREFER -> "allow";
          case REQUIRE -> hasCa ? "verify-ca" : "trust";
          case VERIFY_CA -> "verify-ca";
          case VERIFY_FULL -> "verify-full";
        });
    if (mode == Mode.PREFER) {
      poolConfig.addDataSourceProperty("tlsSocketType", UnverifiedTlsPlugin.TYPE);
    }
  }

  /** In the mysql client's order: the address, then ~/.my.cnf, then MYSQL_PWD. */
  private static void configureDefaultLogin(HikariConfig poolConfig, ConnectionUri address) {
    Set<String> parameters = address.parseParameters().keySet();
    List<String> missingNames = new ArrayList<>(List.of("user", "password"));
    missingNames.removeAll(address.credentials().keySet());
    missingNames.removeIf(name -> parameters.stream().anyMatch(name::equalsIgnoreCase));
    if (missingNames.isEmpty()) {
      return;
    }
    Map<String, String> defaults = MysqlOptionFile.readClientOptions();
    defaults.computeIfAbsent("password", unused -> System.getenv("MYSQL_PWD"));
    defaults.keySet().retainAll(missingNames);
    defaults.forEach(poolConfig::addDataSourceProperty);
  }
}
