package dev.spoor.monitoring;

import dev.spoor.config.ConfigFiles;
import dev.spoor.error.ConfigurationException;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.lang3.ArrayUtils;

/** A server's certificate chain with its private key. */
record PemCredentials(List<X509Certificate> chain, PrivateKey key) {
  private static final Pattern PEM_BLOCK =
      Pattern.compile("-----BEGIN ([A-Z ]+)-----([A-Za-z0-9+/=\\s]*+)-----END");
  private static final int SEQUENCE_TAG = 0x30;
  private static final int OCTET_STRING_TAG = 0x04;
  private static final byte[] VERSION_ZERO = {0x02, 1, 0};

  /** The two files may be the same one. */
  static PemCredentials readFiles(Path certificateFile, Path keyFile) {
    List<X509Certificate> chain = readChain(certificateFile);
    try {
      PublicKey publicKey = chain.get(0).getPublicKey();
      PrivateKey key =
          KeyFactory.getInstance(publicKey.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(readKey(keyFile, publicKey)));
      checkPair(publicKey, key);
      return new PemCredentials(chain, key);
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new ConfigurationException(
          "the key in "
              + keyFile
              + " does not belong to the first certificate in "
              + certificateFile,
          "Give the server's own certificate first, and its key as --tls-key.",
          e);
    }
  }

  private static List<X509Certificate> readChain(Path file) {
    List<X509Certificate> chain = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (MatchResult block : listBlocks(file, "CERTIFICATE")) {
        chain.add(
            (X509Certificate)
                factory.generateCertificate(new ByteArrayInputStream(decodeBlock(block))));
      }
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      chain.clear();
    }
    if (chain.isEmpty()) {
      throw new ConfigurationException(
          file + " holds no valid certificate", "Give a PEM file as --tls-cert.");
    }
    return chain;
  }

  /** Returns the key in the PKCS #8 encoding, the only one that Java reads. */
  private static byte[] readKey(Path file, PublicKey publicKey) {
    MatchResult block =
        listBlocks(file, "(RSA |EC )?PRIVATE KEY").stream()
            .findFirst()
            .orElseThrow(
                () ->
                    new ConfigurationException(
                        file + " holds no unencrypted private key",
                        "Give a PEM file as --tls-key. `openssl pkey -in FILE` decrypts one."));
    if (block.group(1).equals("PRIVATE KEY")) {
      return decodeBlock(block);
    }
    // PKCS #8 wraps an RSA or EC key with the algorithm identifier that starts its public key.
    byte[] publicInfo = publicKey.getEncoded();
    int start = publicInfo[1] < 0 ? 2 + (publicInfo[1] & 0x7f) : 2;
    byte[] algorithm = Arrays.copyOfRange(publicInfo, start, start + 2 + publicInfo[start + 1]);
    byte[] prefix = ArrayUtils.addAll(VERSION_ZERO, algorithm);
    return encodeDer(
        SEQUENCE_TAG, ArrayUtils.addAll(prefix, encodeDer(OCTET_STRING_TAG, decodeBlock(block))));
  }

  private static byte[] encodeDer(int tag, byte[] content) {
    int length = content.length;
    byte[] header =
        length < 0x80
            ? new byte[] {(byte) tag, (byte) length}
            : length < 0x100
                ? new byte[] {(byte) tag, (byte) 0x81, (byte) length}
                : new byte[] {(byte) tag, (byte) 0x82, (byte) (length >> 8), (byte) length};
    return ArrayUtils.addAll(header, content);
  }

  /** A mismatched key would fail each handshake, with no error on the server. */
  private static void checkPair(PublicKey publicKey, PrivateKey key)
      throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA")
                .getOrDefault(key.getAlgorithm(), key.getAlgorithm()));
    signature.initSign(key);
    signature.update(VERSION_ZERO);
    byte[] signed = signature.sign();
    signature.initVerify(publicKey);
    signature.update(VERSION_ZERO);
    if (!signature.verify(signed)) {
      throw new GeneralSecurityException("the certificate does not verify the key's signature");
    }
  }

  private static List<MatchResult> listBlocks(Path file, String labelPattern) {
    return PEM_BLOCK
        .matcher(ConfigFiles.readFile(file))
        .results()
        .filter(block -> block.group(1).matches(labelPattern))
        .toList();
  }

  private static byte[] decodeBlock(MatchResult block) {
    return Base64.getMimeDecoder().decode(block.group(2));
  }

  /** Omits the key. */
  @Override
  public String toString() {
    return chain.get(0).getSubjectX500Principal().toString();
  }
}
