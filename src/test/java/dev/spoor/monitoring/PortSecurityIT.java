package dev.spoor.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.context.JobContext;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.ManualClock;
import dev.spoor.testing.ServerProcess;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import org.apache.http.ssl.SSLContexts;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The token and the TLS of the monitoring server. */
class PortSecurityIT {
  private final CliFixture files = new CliFixture();
  private final JobContext context = new JobContext();

  @AfterEach
  void close() {
    context.close();
    files.close();
  }

  private MonitoringServer startServer(String tokenFile, String certificateFile, String keyFile) {
    Function<String, Path> resolve = name -> name == null ? null : files.directory.resolve(name);
    return new MonitoringServer(
        context,
        new PortSettings(
            "127.0.0.1",
            0,
            resolve.apply(tokenFile),
            resolve.apply(certificateFile),
            resolve.apply(keyFile)),
        1);
  }

  private static HttpResponse<String> sendGet(HttpClient client, String url, String authorization)
      throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url)).header("Authorization", authorization).build();
    return client.send(request, HttpResponse.BodyHandlers.ofString());
  }

  @Test
  void shouldRequireTokenExceptForHealthStatus() throws Exception {
    files.writeFile("token", "\uFEFFfirst:token\r\n");
    HttpClient client = HttpClient.newHttpClient();
    try (MonitoringServer server = startServer("token", null, null)) {
      server.addInvalidJob("shop", "no source");
      String url = server.getUrl();
      String basic =
          "Basic " + Base64.getEncoder().encodeToString("any:first:token".getBytes(UTF_8));
      for (String path : List.of("", "page.js", "observe/status", "observe/metrics")) {
        for (String invalid :
            List.of(
                "x", "Bearer", "Bearer first", "Bearer first:tokens", "Basic ???", "first:token")) {
          assertThat(sendGet(client, url + path, invalid).statusCode()).as(invalid).isEqualTo(401);
        }
        assertThat(sendGet(client, url + path, "bearer first:token").statusCode()).isEqualTo(200);
        assertThat(sendGet(client, url + path, basic).statusCode()).isEqualTo(200);
      }
      assertThat(sendGet(client, url + "observe/health/live", "x").statusCode()).isEqualTo(200);
      HttpResponse<String> ready = sendGet(client, url + "observe/health/ready", "x");
      assertThat(ready.statusCode()).isEqualTo(503);
      assertThat(ready.body()).doesNotContain("shop");
      assertThat(sendGet(client, url + "observe/health/ready", basic).body()).contains("no source");
      assertThat(sendGet(client, url, basic).headers().allValues("Content-Security-Policy"))
          .singleElement()
          .asString()
          .startsWith("default-src 'none'");
    }
  }

  @Test
  void shouldFollowRotatedTokenAndKeepLastValidOne() {
    ManualClock clock = new ManualClock();
    files.writeFile("token", "first");
    TokenAuthenticator authenticator =
        new TokenAuthenticator(clock, files.directory.resolve("token"));
    files.writeFile("token", "");
    clock.sleep(Duration.ofSeconds(1));
    assertThat(authenticator.isAuthorized("Bearer first")).isTrue();
    assertThat(authenticator.isAuthorized(null)).isFalse();
    files.writeFile("token", "second");
    clock.sleep(Duration.ofSeconds(1));
    assertThat(authenticator.isAuthorized("Bearer second")).isTrue();
    assertThat(authenticator.isAuthorized("Bearer first")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "genrsa -traditional -out key.pem",
        "ecparam -genkey -name prime256v1 -out key.pem",
        "ecparam -genkey -name secp384r1 -out key.pem",
        "genpkey -algorithm ed25519 -out key.pem"
      })
  void shouldServeTlsWithEachKeyFormat(String keyCommand) throws Exception {
    createCertificate(keyCommand);
    KeyStore trustStore = KeyStore.getInstance(KeyStore.getDefaultType());
    trustStore.load(null, null);
    try (InputStream pem = Files.newInputStream(files.directory.resolve("cert.pem"))) {
      trustStore.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    HttpClient client =
        HttpClient.newBuilder()
            .sslContext(SSLContexts.custom().loadTrustMaterial(trustStore, null).build())
            .build();
    files.writeFile(
        "both.pem", (files.readFile("key.pem") + files.readFile("cert.pem")).replace("\n", "\r\n"));
    try (MonitoringServer server = startServer(null, "both.pem", null)) {
      assertThat(server.getUrl()).startsWith("https://");
      assertThat(sendGet(client, server.getUrl() + "observe/health/live", "x").statusCode())
          .isEqualTo(200);
    }
  }

  @Test
  void shouldRejectUnusableSecrets() throws Exception {
    createCertificate("ecparam -genkey -name prime256v1 -out key.pem");
    runOpenssl("ecparam -genkey -name prime256v1 -out other.pem");
    runOpenssl("pkey -in key.pem -aes128 -passout pass:secret -out encrypted.pem");
    files.writeFile("token", "two words");
    assertThatThrownBy(() -> startServer(null, "cert.pem", "other.pem"))
        .hasMessageContaining("does not belong");
    assertThatThrownBy(() -> startServer(null, "cert.pem", "encrypted.pem"))
        .hasMessageContaining("no unencrypted private key");
    assertThatThrownBy(() -> startServer(null, "key.pem", "cert.pem"))
        .hasMessageContaining("no valid certificate");
    assertThatThrownBy(() -> startServer("token", null, null))
        .hasMessageContaining("without spaces")
        .hasMessageNotContaining("two words");
    assertThatThrownBy(() -> startServer("pasted-token", null, null))
        .hasMessageContaining("no readable file")
        .hasMessageNotContaining("pasted-token");
  }

  private void createCertificate(String keyCommand) throws Exception {
    runOpenssl(keyCommand);
    runOpenssl(
        "req -x509 -key key.pem -subj /CN=spoor -addext subjectAltName=IP:127.0.0.1 -out cert.pem");
  }

  private void runOpenssl(String arguments) throws Exception {
    assumeTrue(
        ServerProcess.findProgram("openssl", "/usr/bin").isPresent(), "openssl is not installed");
    Process process =
        new ProcessBuilder(("openssl " + arguments).split(" ", -1))
            .directory(files.directory.toFile())
            .start();
    assertThat(process.waitFor()).as(arguments).isZero();
  }
}
