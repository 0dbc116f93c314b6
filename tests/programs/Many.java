import java.io.DataInputStream;
import java.util.ArrayList;
import java.util.List;

/** Runs as many different methods as its argument says, for -Xcomp to compile, and then waits. */
public final class Many {
    private static final int METHODS_IN_PART = 5;

    public static class Part implements Runnable {
        static volatile String sink;

        static String first(int n) { return n > 3 ? second(n - 1) : "few"; }
        static String second(int n) { return third(new int[n]).trim(); }
        static String third(int[] all) { return fourth(all.length * 0.5, "half"); }
        static String fourth(double x, String name) { return name + x; }

        @Override
        public void run() {
            sink = first(10);
        }
    }

    private static class Loader extends ClassLoader {
        Runnable copy(byte[] bytes) throws Exception {
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static final List<Runnable> PARTS = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        DataInputStream in = new DataInputStream(Many.class.getResourceAsStream("Many$Part.class"));
        byte[] bytes = new byte[in.available()];
        in.readFully(bytes);
        for (int left = Integer.parseInt(args[0]); left > 0; left -= METHODS_IN_PART) {
            Runnable part = new Loader().copy(bytes);
            part.run();
            PARTS.add(part);
        }
        System.out.println("READY");
        System.in.read();
    }
}
