import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;

/**
 * For each line of input, runs a new copy of one class in a new thread, and then unloads it. A line
 * has the copy's name and the thread's, in hexadecimal UTF-8. Copies get the same addresses in turn.
 */
public class Phases {
    private static final String PLACEHOLDER = "Phases$Copy";

    public static class Copy implements Runnable {
        static volatile long sink;

        static long spin(long value) {
            for (int i = 0; i < 200; i++) {
                value = Long.MAX_VALUE / (value | 1) + i;
            }
            return value;
        }

        @Override
        public void run() {
            while (!Thread.interrupted()) {
                sink = spin(sink);
            }
        }
    }

    private static class Loader extends ClassLoader {
        Runnable copy(String name) throws Exception {
            DataInputStream in = new DataInputStream(Phases.class.getResourceAsStream(PLACEHOLDER + ".class"));
            byte[] original = new byte[in.available()];
            in.readFully(original);
            String renamed = new String(original, "ISO-8859-1")
                    .replace("\0" + (char) PLACEHOLDER.length() + PLACEHOLDER, "\0" + (char) name.length() + name);
            byte[] bytes = renamed.getBytes("ISO-8859-1");
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static String decode(String digits) throws Exception {
        return new String(new java.math.BigInteger(digits, 16).toByteArray(), "UTF-8");
    }

    static WeakReference<Loader> runPhase(String[] names, BufferedReader input) throws Exception {
        Loader loader = new Loader();
        Thread thread = new Thread(loader.copy(decode(names[0])), decode(names[1]));
        thread.start();
        System.out.println("RUNNING");
        input.readLine();
        thread.interrupt();
        thread.join();
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("READY");
        for (String line; (line = input.readLine()) != null; ) {
            // The JVM holds on to a thread for a moment after it has been joined.
            for (WeakReference<Loader> loader = runPhase(line.split(" "), input); loader.get() != null; ) {
                System.gc();
            }
            System.gc();
            System.out.println("UNLOADED");
        }
    }
}
