/** A loop into which an expensive method and a cheap one are inlined. Usage: Blame SECONDS */
public class Blame {
    static volatile long sink;

    static long expensive(long value) {
        for (int i = 0; i < 400; i++)
            value = (value ^ value >>> 29) * 0x9E3779B97F4A7C15L;
        return value;
    }

    static void log() {}

    /** Its call is the first safepoint after the expensive work. */
    static long cheap(long value) {
        log(); // cheap
        return value + 3;
    }

    static long loop(long value) {
        for (int i = 0; i < 50; i++)
            value = cheap(expensive(value)); // loop
        return value;
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000;
        for (int round = 0; System.nanoTime() < end; round++) {
            sink = loop(sink + round);
            if (round == 12000)
                System.out.println("READY");
        }
    }
}
