package dev.spoor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** Forwards HTTP requests to a port on loopback, and lets a test intercept the bulk requests. */
public final class HttpProxy implements AutoCloseable {
  /** A request, which can be forwarded at any time and any number of times. */
  public record Request(
      int port, String method, String path, Map<String, List<String>> headers, String body) {
    public Response forward() {
      HttpRequest.Builder request =
          HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
              .method(method, HttpRequest.BodyPublishers.ofString(body));
      List.of("Content-Type", "Accept")
          .forEach(
              name ->
                  headers
                      .getOrDefault(name, List.of())
                      .forEach(value -> request.header(name, value)));
      HttpResponse<String> response =
          SearchServer.HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
      return new Response(
          response.statusCode(),
          response.body(),
          response.headers().firstValue("X-Elastic-Product"));
    }

    public Request withBody(String newBody) {
      return new Request(port, method, path, headers, newBody);
    }
  }

  /** A response, with the value of its {@code X-Elastic-Product} header. */
  public record Response(int status, String body, Optional<String> product) {
    public static Response createError(int status, String type) {
      return new Response(
          status,
          "{\"error\":{\"type\":\"%s\",\"reason\":\"injected\"},\"status\":%d}"
              .formatted(type, status),
          Optional.empty());
    }
  }

  private final HttpServer server;
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final List<String> requestPaths = new CopyOnWriteArrayList<>();
  private volatile Function<Request, Response> bulkHandler = Request::forward;

  public HttpProxy(int port) {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", exchange -> handleExchange(port, exchange));
    server.setExecutor(executor);
    server.start();
  }

  public int getPort() {
    return server.getAddress().getPort();
  }

  /** Returns the path of every request so far. */
  public List<String> getRequestPaths() {
    return requestPaths;
  }

  /** Sets the {@code handler} for the bulk requests that carry the job's documents. */
  public void setBulkHandler(Function<Request, Response> handler) {
    bulkHandler = handler;
  }

  private void handleExchange(int port, HttpExchange exchange) throws IOException {
    try (exchange) {
      Request request =
          new Request(
              port,
              exchange.getRequestMethod(),
              exchange.getRequestURI().toString(),
              exchange.getRequestHeaders(),
              new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      requestPaths.add(request.path());
      Response response =
          request.path().contains("/_bulk") && !request.path().contains("spoor_state")
              ? bulkHandler.apply(request)
              : request.forward();
      byte[] body = response.body().getBytes(UTF_8);
      response
          .product()
          .ifPresent(product -> exchange.getResponseHeaders().set("X-Elastic-Product", product));
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(response.status(), body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    executor.shutdownNow();
  }
}
