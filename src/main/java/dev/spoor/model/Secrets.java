package dev.spoor.model;

import java.net.URL;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Redacts secrets by their position in a text, where their values are not known. */
public final class Secrets {
  /** Matches the end of the name of a parameter whose value is a secret. */
  public static final String PARAMETER_NAME =
      "(?:password\\d?|passwd|pwd|passphrase|\\bpass|secret|token|(?:api|access|secret)[_-]?key)";

  private static final Pattern PARAMETER = Pattern.compile("(?i)(" + PARAMETER_NAME + "=)[^&\\s]+");

  /** The literal {@code user:password@} is the example in error messages. */
  private static final Pattern USER_INFO =
      Pattern.compile("(://(?!user:password@)[^:/@\\s]{0,256}+:)\\S{1,1024}@");

  /** Camel also accepts {@code http:host/path}, and repeats a URI that has no scheme. */
  private static final Pattern URL =
      Pattern.compile(
          "(?i)((?<!file)://|\\bhttps?:/*+|could be found for: (?:[\\w+-]{1,40}://)?)(\\S+)");

  private static final Pattern HOST =
      Pattern.compile(
          "(?:[^/?#]*@)?+((?:[\\w.-]++|\\[[^]]*+])(?::\\d++)?+)([/?#][^@]*+|[]),:'\"]*+)");

  /** Camel lists the query parameters that it could not set apart from their URI. */
  private static final Pattern UNKNOWN_PARAMETERS = Pattern.compile("(Unknown parameters=).*");

  private Secrets() {}

  /** Redacts passwords in the user info of URLs, and the values of secret parameters. */
  public static String redactCredentials(String text) {
    return PARAMETER.matcher(USER_INFO.matcher(text).replaceAll("$1***@")).replaceAll("$1***");
  }

  /** Also reduces each URL to its scheme, host and port: a token can be in any other part. */
  public static String redactUrls(String text) {
    String redacted = URL.matcher(text).replaceAll(url -> Matcher.quoteReplacement(redactUrl(url)));
    return redactCredentials(UNKNOWN_PARAMETERS.matcher(redacted).replaceAll("$1***"));
  }

  /** Redacts each of {@code secrets} where it is not part of a longer word. */
  public static String redactValues(String text, List<String> secrets) {
    String redacted = text;
    for (String secret : secrets) {
      if (!secret.isEmpty()) {
        redacted =
            redacted.replaceAll(
                "(?<![\\p{Alnum}_])" + Pattern.quote(secret) + "(?![\\p{Alnum}_])", "***");
      }
    }
    return redacted;
  }

  private static String redactUrl(MatchResult url) {
    Matcher host = HOST.matcher(url.group(2));
    if (!host.matches()) {
      return url.group(1) + "***";
    }
    String suffix = host.group(2);
    return url.group(1) + host.group(1) + (suffix.matches("[/?#].+") ? "/***" : suffix);
  }
}
