package dev.spoor.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.camel.util.IOHelper;

/** Forwards connections to a port on loopback, and closes, blackholes or refuses them on demand. */
public final class FaultInjectingProxy implements AutoCloseable {
  private final ServerSocket listener;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong bytesUntilDisconnect = new AtomicLong(Long.MAX_VALUE);
  private final Set<Socket> silentSockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong bytesUntilSilence = new AtomicLong(Long.MAX_VALUE);
  private volatile boolean silencingNewConnections;
  private volatile boolean down;
  private volatile Duration connectDelay = Duration.ZERO;
  private volatile Duration latency = Duration.ZERO;

  public FaultInjectingProxy(int port) {
    try {
      listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    startDaemonThread(
        () -> {
          while (!listener.isClosed()) {
            Socket client = listener.accept();
            if (down) {
              client.close();
            } else if (silencingNewConnections) {
              sockets.add(client);
            } else {
              LockSupport.parkNanos(connectDelay.toNanos());
              try {
                Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
                forwardBytes(client, server);
                forwardBytes(server, client);
              } catch (IOException e) {
                closeSocket(client);
              }
            }
          }
        });
  }

  public int getPort() {
    return listener.getLocalPort();
  }

  /** Closes every open connection. */
  public void closeConnections() {
    sockets.forEach(this::closeSocket);
  }

  /** Closes every connection once {@code byteCount} more bytes have been forwarded. */
  public void disconnectAfter(long byteCount) {
    bytesUntilDisconnect.set(byteCount);
  }

  /** Whether the disconnect that {@link #disconnectAfter} scheduled has happened. */
  public boolean hasDisconnected() {
    return bytesUntilDisconnect.get() > Integer.MAX_VALUE;
  }

  /** The open connections stop forwarding, and neither end sees the other close. New ones work. */
  public void silenceConnections() {
    silentSockets.addAll(sockets);
  }

  /** Calls {@link #silenceConnections} once {@code byteCount} more bytes have passed. */
  public void silenceAfter(long byteCount) {
    bytesUntilSilence.set(byteCount);
  }

  public boolean hasSilencedConnections() {
    return !silentSockets.isEmpty();
  }

  /** While this is set, new connections are accepted and never answered. */
  public void setSilencingNewConnections(boolean silencing) {
    silencingNewConnections = silencing;
  }

  /** While {@code isDown} is true, every connection is closed immediately. */
  public void setDown(boolean isDown) {
    down = isDown;
    if (isDown) {
      closeConnections();
    }
  }

  /** Delays each new connection to the server by {@code duration}. */
  public void setConnectDelay(Duration duration) {
    connectDelay = duration;
  }

  /** Delays all forwarded data by {@code duration}, in each direction. */
  public void setLatency(Duration duration) {
    latency = duration;
  }

  private void forwardBytes(Socket input, Socket output) throws IOException {
    sockets.add(input);
    input.setTcpNoDelay(true);
    startDaemonThread(
        () -> {
          try {
            byte[] buffer = new byte[65536];
            for (int count; (count = input.getInputStream().read(buffer)) >= 0; ) {
              if (bytesUntilDisconnect.addAndGet(-count) < 0) {
                bytesUntilDisconnect.set(Long.MAX_VALUE);
                closeConnections();
              }
              if (bytesUntilSilence.addAndGet(-count) < 0) {
                bytesUntilSilence.set(Long.MAX_VALUE);
                silenceConnections();
              }
              if (silentSockets.contains(input)) {
                return;
              }
              LockSupport.parkNanos(latency.toNanos());
              output.getOutputStream().write(buffer, 0, count);
            }
          } finally {
            if (!silentSockets.contains(input)) {
              closeSocket(input);
              closeSocket(output);
            }
          }
        });
  }

  private void closeSocket(Socket socket) {
    sockets.remove(socket);
    IOHelper.close(socket);
  }

  private interface IoTask {
    void run() throws IOException;
  }

  private static void startDaemonThread(IoTask task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException e) {
                // A closed socket is the normal end of a forwarding thread.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    IOHelper.close(listener);
    closeConnections();
  }
}
