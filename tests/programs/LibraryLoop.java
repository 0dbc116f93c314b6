import java.io.ByteArrayOutputStream;
import java.io.StringReader;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;
import javax.xml.transform.Templates;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/** Keeps the JDK's Xerces and Xalan busy, with JNI, intrinsic stubs, reflection and exceptions. */
public final class LibraryLoop {
    private static final String SHEET =
            "<stylesheet version='1.0' xmlns='http://www.w3.org/1999/XSL/Transform'>"
                    + "<template match='/'><for-each select='//item'><sort select='@price'/>"
                    + "<value-of select='concat(., \" \", @price * 2, \";\")'/></for-each>"
                    + "</template></stylesheet>";
    private static final Pattern SEPARATOR = Pattern.compile("[ ;]+");
    private static long sink;

    private static void work(Templates sheet, int round) throws Exception {
        String items = IntStream.range(0, 100)
                .mapToObj(i -> "<item price='" + Math.sin(i + round) + "'>n" + i + "</item>")
                .collect(Collectors.joining("", "<items>", "</items>"));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        sheet.newTransformer()
                .transform(new StreamSource(new StringReader(items)), new StreamResult(text));
        for (String word : SEPARATOR.split(text.toString(), 10)) {
            try {
                sink += (long) Double.parseDouble(word);
            } catch (NumberFormatException notANumber) {
                sink += (Integer) String.class.getMethod("length").invoke(word);
            }
        }
        try (GZIPOutputStream packed = new GZIPOutputStream(new ByteArrayOutputStream())) {
            text.writeTo(packed);
        }
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.toByteArray());
        Cipher cipher = Cipher.getInstance("AES");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(Arrays.copyOf(digest, 16), "AES"));
        BigInteger number = new BigInteger(1, cipher.doFinal(text.toByteArray(), 0, 64));
        sink += number.modPow(BigInteger.valueOf(65537), number.shiftRight(7).setBit(0)).intValue();
    }

    public static void main(String[] args) throws Exception {
        long readyAt = System.nanoTime() + Long.getLong("warmup", 10) * 1000000000L;
        Templates sheet =
                TransformerFactory.newInstance().newTemplates(new StreamSource(new StringReader(SHEET)));
        for (int round = 0; ; round++) {
            work(sheet, round);
            if (readyAt != 0 && System.nanoTime() > readyAt) {
                System.out.println("READY");
                readyAt = 0;
            }
        }
    }
}
