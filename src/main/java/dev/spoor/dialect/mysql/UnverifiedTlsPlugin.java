package dev.spoor.dialect.mysql;

import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.HostAddress;
import org.mariadb.jdbc.client.tls.MariaDbX509TrustingManager;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.plugin.tls.main.DefaultTlsSocketPlugin;

/**
 * Turns the driver's mode {@code allow} into MySQL's {@code PREFERRED}: TLS if the server's
 * handshake offers it, with any certificate. The driver loads it as a service, by its type.
 */
public final class UnverifiedTlsPlugin extends DefaultTlsSocketPlugin {
  static final String TYPE = "SPOOR_UNVERIFIED";

  @Override
  public String type() {
    return TYPE;
  }

  @Override
  public TrustManager[] getTrustManager(
      Configuration configuration, ExceptionFactory exceptions, HostAddress host) {
    return new TrustManager[] {new MariaDbX509TrustingManager()};
  }

  @Override
  public void verify(String host, SSLSession session, long serverThreadId) {
    // PREFERRED does not verify the host name.
  }
}
