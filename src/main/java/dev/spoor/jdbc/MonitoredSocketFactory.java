package dev.spoor.jdbc;

import dev.spoor.context.Clock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import javax.net.SocketFactory;
import javax.sql.DataSource;

/** The JDBC drivers' {@code socketFactory}, which they instantiate by name. */
public final class MonitoredSocketFactory extends SocketFactory {
  /** The login in progress. PostgreSQL's driver logs in on a child thread. */
  private static final ThreadLocal<Login> CURRENT_LOGIN = new InheritableThreadLocal<>();

  private record Login(Clock clock, List<MonitoredSocket> sockets) {}

  /** Opens a connection, and passes its socket to {@code listener} if this factory created it. */
  static Connection openConnection(
      DataSource driver, Clock clock, BiConsumer<Connection, MonitoredSocket> listener)
      throws SQLException {
    List<MonitoredSocket> sockets = new CopyOnWriteArrayList<>();
    CURRENT_LOGIN.set(new Login(clock, sockets));
    try {
      Connection connection = driver.getConnection();
      if (!sockets.isEmpty()) {
        // Earlier sockets belong to hosts or TLS modes that the driver tried first.
        listener.accept(connection, sockets.get(sockets.size() - 1));
      }
      return connection;
    } catch (SQLException e) {
      // After a login timeout, the driver's thread is still blocked in a read.
      sockets.forEach(socket -> socket.abort(null));
      throw e;
    } finally {
      CURRENT_LOGIN.remove();
    }
  }

  @Override
  public Socket createSocket() {
    Login login = CURRENT_LOGIN.get();
    if (login == null) {
      return new Socket();
    }
    MonitoredSocket socket = new MonitoredSocket(login.clock());
    login.sockets().add(socket);
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    throw createUnsupportedFailure();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort)
      throws IOException {
    throw createUnsupportedFailure();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    throw createUnsupportedFailure();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort)
      throws IOException {
    throw createUnsupportedFailure();
  }

  private static SocketException createUnsupportedFailure() {
    return new SocketException("MonitoredSocketFactory creates only unconnected sockets");
  }
}
