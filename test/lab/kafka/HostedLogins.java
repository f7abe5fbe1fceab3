import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.*;

/** Checks OAUTHBEARER logins as two hosted services do. */
public abstract class HostedLogins implements AuthenticateCallbackHandler {
  record Token(String value, String principalName, long lifetimeMs) implements OAuthBearerToken {
    public Set<String> scope() { return Set.of(); }
    public Long startTimeMs() { return null; }
  }

  /** Null refuses the token. */
  abstract Token read(String token) throws GeneralSecurityException;

  void check(OAuthBearerExtensionsValidatorCallback extensions) {}

  public void handle(Callback[] callbacks) {
    for (Callback callback : callbacks) {
      if (callback instanceof OAuthBearerExtensionsValidatorCallback extensions) check(extensions);
      if (!(callback instanceof OAuthBearerValidatorCallback login)) continue;
      try {
        login.token(Objects.requireNonNull(read(login.tokenValue())));
      } catch (GeneralSecurityException | RuntimeException refused) {
        login.error("invalid_token", null, null);
      }
    }
  }

  public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {}

  public void close() {}

  /** Any token is its user's name, but the login must say which cluster it is for. */
  public static class Extensions extends HostedLogins {
    Token read(String token) {
      return new Token(token, token, System.currentTimeMillis() + 3_600_000);
    }

    void check(OAuthBearerExtensionsValidatorCallback callback) {
      Map<String, String> wanted = Map.of("logicalCluster", "lkc-1", "identityPoolId", "pool-1");
      if (!callback.inputExtensions().map().equals(wanted)) callback.error("logicalCluster", "is not this cluster");
    }
  }

  /** The token is a URL, presigned by AWS Signature Version 4. An access key is a user, with the secret of sts.ts. */
  public static class Iam extends HostedLogins {
    static final String REGION = "eu-west-1";

    Token read(String token) throws GeneralSecurityException {
      URI url = URI.create(new String(Base64.getUrlDecoder().decode(token), UTF_8));
      TreeMap<String, String> query = new TreeMap<>();
      for (String pair : url.getRawQuery().split("&")) query.put(pair.split("=")[0], pair.split("=")[1]);
      String signature = query.remove("X-Amz-Signature");
      query.remove("User-Agent");
      String user = URLDecoder.decode(query.get("X-Amz-Credential"), UTF_8).split("/")[0];
      String date = query.get("X-Amz-Date");
      List<String> scope = List.of(date.substring(0, 8), REGION, "kafka-cluster", "aws4_request");

      String sorted = query.entrySet().stream().map(Object::toString).collect(Collectors.joining("&"));
      String request = String.join("\n", "GET", "/", sorted, "host:kafka." + REGION + ".amazonaws.com", "", "host", sha256(""));
      byte[] key = ("AWS4secret-of-" + user).getBytes(UTF_8);
      for (String part : scope) key = hmac(key, part);
      byte[] expected = hmac(key, String.join("\n", "AWS4-HMAC-SHA256", date, String.join("/", scope), sha256(request)));

      long signedAt = OffsetDateTime.parse(date, DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX")).toEpochSecond();
      long expiresAtMs = (signedAt + Long.parseLong(query.get("X-Amz-Expires"))) * 1000;
      boolean valid = HexFormat.of().formatHex(expected).equals(signature)
          && query.get("Action").equals("kafka-cluster%3AConnect")
          && expiresAtMs > System.currentTimeMillis();
      return valid ? new Token(token, user, expiresAtMs) : null;
    }

    static String sha256(String text) throws GeneralSecurityException {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    }

    static byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      return mac.doFinal(text.getBytes(UTF_8));
    }
  }
}
