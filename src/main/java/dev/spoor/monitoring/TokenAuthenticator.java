package dev.spoor.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.ConfigFiles;
import dev.spoor.context.Clock;
import dev.spoor.error.ConfigurationException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Locale;
import java.util.function.Supplier;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Accepts the port's token as a bearer token, or from a browser as the password of any user. */
final class TokenAuthenticator {
  private final Supplier<byte[]> tokenDigest;

  TokenAuthenticator(Clock clock, Path tokenFile) {
    this.tokenDigest = new ReloadingSecret<>(clock, () -> DigestUtils.sha256(readToken(tokenFile)));
  }

  private static String readToken(Path file) {
    // The error omits the path, in case it is the token itself.
    if (!Files.isReadable(file)) {
      throw new ConfigurationException(
          "--token-file names no readable file", "Give the path of a file that holds the token.");
    }
    String token = ConfigFiles.readFile(file).strip();
    if (!token.matches("\\p{Graph}+")) {
      throw new ConfigurationException(
          "--token-file " + file + " must hold one line of ASCII characters without spaces",
          "`openssl rand -hex 32` creates one.");
    }
    return token;
  }

  /** Compares digests in constant time, so that the duration reveals no prefix and no length. */
  boolean isAuthorized(@Nullable String authorizationHeader) {
    String token = parseToken(requireNonNullElse(authorizationHeader, ""));
    return MessageDigest.isEqual(tokenDigest.get(), DigestUtils.sha256(token));
  }

  /** Returns an empty string, which is no valid token, for a malformed header. */
  private static String parseToken(String header) {
    String credentials = StringUtils.substringAfter(header, ' ').strip();
    try {
      return switch (StringUtils.substringBefore(header, ' ').toLowerCase(Locale.ROOT)) {
        case "bearer" -> credentials;
        case "basic" ->
            StringUtils.substringAfter(
                new String(Base64.getDecoder().decode(credentials), UTF_8), ':');
        default -> "";
      };
    } catch (IllegalArgumentException e) {
      return "";
    }
  }
}
