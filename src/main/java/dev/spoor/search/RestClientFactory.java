package dev.spoor.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.ConnectionUri;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.ValueFormatter;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.apache.http.Header;
import org.apache.http.HttpHost;
import org.apache.http.HttpRequest;
import org.apache.http.client.methods.HttpRequestWrapper;
import org.apache.http.impl.nio.reactor.IOReactorConfig;
import org.apache.http.message.BasicHeader;
import org.apache.http.protocol.HttpContext;
import org.apache.http.ssl.SSLContexts;
import org.elasticsearch.client.RestClient;
import org.elasticsearch.client.RestClientBuilder;
import org.jspecify.annotations.Nullable;

/** Parses {@code https://user:password@host:port/path/PREFIX?ca=FILE&apikey=KEY&timeout=N}. */
final class RestClientFactory {
  private static final List<String> PARAMETERS = List.of("ca", "apikey", "timeout");
  private static final Pattern LOCATION =
      Pattern.compile(
          "//(\\[[\\p{XDigit}:.]+]|[\\w.-]+)(?::(\\d{1,5}))?(?:((?:/[\\w.~-]+)*)/([^/]*))?");
  private static final int MAX_CONNECTIONS = 200;

  final String indexPrefix;
  final Duration timeout;
  private final RestClientBuilder builder;
  private final Optional<SSLContext> sslContext;

  RestClientFactory(ConnectionUri uri) {
    Matcher location = LOCATION.matcher(uri.getLocation());
    boolean isValid = location.matches();
    int port = isValid && location.group(2) != null ? Integer.parseInt(location.group(2)) : -1;
    if (!isValid || port > 0xffff) {
      throw new ConfigurationException(
          "the target is not a valid address",
          "Write it like https://user:password@host:9200/PREFIX.");
    }
    indexPrefix = requireNonNullElse(location.group(4), "").toLowerCase(Locale.ROOT);
    if (!indexPrefix.matches("([a-z0-9][a-z0-9_.-]{0,99})?")) {
      throw new ConfigurationException(
          "\"%s\" cannot start the name of an index"
              .formatted(ValueFormatter.formatForMessage(indexPrefix)),
          "Use letters, digits, _, . and -, and begin with a letter or a digit.");
    }
    Map<String, String> parameters = uri.parseParameters();
    // The message omits the parameter's name, which may be a mistyped secret.
    if (!PARAMETERS.containsAll(parameters.keySet())) {
      throw new ConfigurationException(
          "the target's address has an unknown parameter",
          "It takes " + String.join(", ", PARAMETERS) + ".");
    }
    String timeoutSeconds = parameters.getOrDefault("timeout", "40");
    if (!timeoutSeconds.matches("[1-9]\\d{0,4}")) {
      throw new ConfigurationException(
          "the target's timeout is not a number of seconds", "Write it like ?timeout=60.");
    }
    timeout = Duration.ofSeconds(Integer.parseInt(timeoutSeconds));
    sslContext = Optional.ofNullable(parameters.get("ca")).map(file -> createSslContext(uri, file));
    builder = RestClient.builder(new HttpHost(location.group(1), port, uri.scheme()));
    builder.setDefaultHeaders(createAuthHeaders(uri.credentials(), parameters.get("apikey")));
    if (!requireNonNullElse(location.group(3), "").isEmpty()) {
      builder.setPathPrefix(location.group(3));
    }
  }

  RestClient createClient(RequestMonitor monitor) {
    int millis = (int) timeout.toMillis();
    var reactor = IOReactorConfig.custom().setIoThreadCount(2).setSoKeepAlive(true).build();
    builder.setRequestConfigCallback(
        config ->
            config.setConnectTimeout(10_000).setSocketTimeout(millis).setRedirectsEnabled(false));
    builder.setHttpClientConfigCallback(
        http -> {
          sslContext.ifPresent(http::setSSLContext);
          return http.addInterceptorFirst(RestClientFactory::filterBulkResponse)
              .addInterceptorLast(monitor::recordRequest)
              .addInterceptorLast(monitor::recordResponse)
              .setMaxConnPerRoute(MAX_CONNECTIONS)
              .setMaxConnTotal(MAX_CONNECTIONS)
              .setKeepAliveStrategy((response, context) -> 30_000)
              .setDefaultIOReactorConfig(reactor);
        });
    return builder.build();
  }

  /** The typed client cannot set filter_path, parses slowly, and requires three more fields. */
  private static void filterBulkResponse(HttpRequest request, HttpContext context) {
    if (request instanceof HttpRequestWrapper wrapper
        && wrapper.getURI().toString().endsWith(RestBulkTransport.ENDPOINT)) {
      String filter = RestBulkTransport.RESPONSE_FILTER + ",errors,took,items.*._index";
      wrapper.setURI(URI.create(wrapper.getURI() + filter));
    }
  }

  private static Header[] createAuthHeaders(Map<String, String> login, @Nullable String apiKey) {
    if (apiKey != null && (!login.isEmpty() || !apiKey.matches("[\\w+/=-]+"))) {
      throw new ConfigurationException(
          "the target's apikey is not base64, or is combined with a user",
          "Specify either user:password@ or the key's \"encoded\" form.");
    } else if (apiKey == null && login.isEmpty()) {
      return new Header[0];
    }
    byte[] basic = (login.get("user") + ":" + login.getOrDefault("password", "")).getBytes(UTF_8);
    String value =
        apiKey != null ? "ApiKey " + apiKey : "Basic " + Base64.getEncoder().encodeToString(basic);
    return new Header[] {new BasicHeader("Authorization", value)};
  }

  private static SSLContext createSslContext(ConnectionUri uri, String caFile) {
    if (!uri.scheme().equals("https")) {
      throw new ConfigurationException(
          "the target has a ca, and no TLS", "Start its address with https://.");
    }
    try (InputStream pem = Files.newInputStream(Path.of(caFile))) {
      KeyStore trustStore = KeyStore.getInstance(KeyStore.getDefaultType());
      trustStore.load(null, null);
      for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        trustStore.setCertificateEntry("ca" + trustStore.size(), certificate);
      }
      if (trustStore.size() == 0) {
        throw new GeneralSecurityException("the file has no certificate");
      }
      return SSLContexts.custom().loadTrustMaterial(trustStore, null).build();
    } catch (IOException | GeneralSecurityException e) {
      String detail =
          ValueFormatter.toSingleLine(caFile) + " (" + e.getClass().getSimpleName() + ")";
      throw new ConfigurationException(
          "cannot read the target's ca " + detail,
          "Set ca to a PEM file with the CA's certificate.",
          e);
    }
  }
}
