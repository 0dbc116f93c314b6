import java.util.HashMap;
import java.util.Map;

/** Threads that never wait. In each top frame, `twice` is twice `count`. */
public class Running {
    static final int[] NUMBERS = new int[1 << 12];
    static volatile long sink;

    /** The inner loop has a poll only once in a thousand turns, or none. */
    static void sum(long count) {
        for (long twice = 2 * count;; count++, twice += 2) {
            long total = 0;
            for (int i = 0; i < NUMBERS.length; i++)
                total += NUMBERS[i] ^ i;
            sink = total + twice - count;
        }
    }

    static void lookUp(long count) {
        Map<String, Long> seen = new HashMap<>();
        for (long twice = 2 * count;; count++, twice += 2)
            sink = seen.merge("key" + count % 1000, twice, Long::max);
    }

    public static void main(String[] args) throws Exception {
        Locks.start("sum", () -> sum(args.length));
        Locks.start("lookUp", () -> lookUp(args.length));
        Thread.sleep(700);
        System.out.println("READY");
        System.in.read();
    }
}
